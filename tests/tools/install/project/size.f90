program print_size
  use mpi_f08
  implicit none
  integer :: ranks
  call MPI_Init()
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  print '("MPI ", i0, " of ", i0)', MPI_VERSION, ranks
  call MPI_Finalize()
end program
