! A tool written in Fortran replaces a procedure, and reaches the library by its PMPI name.
#include "style.inc"

#ifdef STYLE_mpi_f08
subroutine MPI_Comm_test_inter_f08(comm, flag, ierror)
  use mpi_f08, only: MPI_Comm, PMPI_Comm_test_inter
  integer, optional :: ierror
#else
subroutine MPI_Comm_test_inter(comm, flag, ierror)
  integer :: ierror
#endif
  HANDLE(MPI_Comm) :: comm
  logical :: flag
  integer :: calls
  common /tool/ calls
  calls = calls + 1
  call PMPI_Comm_test_inter(comm, flag, ierror)
end subroutine

program profiled
  use checks
  implicit none
  logical :: inter = .true.
  integer :: calls
  common /tool/ calls
  calls = 0
  call start()

  call MPI_Comm_test_inter(MPI_COMM_WORLD, inter, ierror)
  CHECK(calls == 1 .and. .not. inter)
  call PMPI_Comm_test_inter(MPI_COMM_WORLD, inter, ierror)
  CHECK(calls == 1)

  ! For the tool in C that tools/abi/profiling.sh preloads, which must see two.
  call MPI_Barrier(MPI_COMM_WORLD, ierror)
  call PMPI_Barrier(MPI_COMM_WORLD, ierror)
  call MPI_Barrier(MPI_COMM_WORLD, ierror)
  call MPI_Finalize(ierror)
end program
