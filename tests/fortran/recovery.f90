! The calls of fault tolerance are in Open MPI's module for extensions.
! test: ranks=2 abis=standard
program recovery
  use mpi_f08
  use mpi_f08_ext, only: MPIX_Comm_agree, MPIX_Comm_revoke, MPIX_Comm_is_revoked, MPIX_Comm_shrink, &
                         MPIX_Comm_ack_failed, MPIX_ERR_REVOKED
  implicit none
  type(MPI_Comm) :: comm, shrunk
  integer :: rank, flag, error, class, acknowledged
  logical :: revoked
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPIX_Comm_shrink(MPI_COMM_WORLD, comm)
  call MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN)
  if (rank == 0) call MPIX_Comm_revoke(comm)
  call MPI_Barrier(comm, error)
  call MPI_Error_class(error, class)
  call MPIX_Comm_is_revoked(comm, revoked)
  if (class /= MPIX_ERR_REVOKED .or. .not. revoked) error stop 'not revoked'
  flag = 5 + rank
  call MPIX_Comm_agree(comm, flag)
  call MPIX_Comm_ack_failed(comm, 2, acknowledged)
  if (flag /= 4 .or. acknowledged /= 0) error stop 'no agreement'
  call MPIX_Comm_shrink(comm, shrunk)
  call MPI_Barrier(shrunk, error)
  if (error /= MPI_SUCCESS) error stop 'not shrunk'
  call MPI_Comm_free(shrunk)
  call MPI_Comm_free(comm)
  call MPI_Finalize()
end program
