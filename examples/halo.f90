! Heat spreading over a plate that wraps round at its edges, split into tiles on a grid of ranks.
!
! At every step each rank swaps the borders of its tile with its four neighbours. The borders are
! array sections, two of them strided, and go straight into the nonblocking calls. The plate starts
! as one wave, whose decay is known exactly, so the program checks its answer.
!
!     mpifort -O2 halo.f90 -o halo && mpirun -n 4 ./halo
program halo
  use mpi_f08
  implicit none
  integer, parameter :: n = 48, steps = 200
  real(8), parameter :: diffusion = 0.2d0, turn = 8 * atan(1d0)
  real(8), asynchronous :: tile(0:n + 1, 0:n + 1)
  real(8) :: first(n, n), angle(2), decay, error
  type(MPI_Comm) :: grid
  integer :: rank, ranks, tiles(2), place(2), north, south, west, east, step, i, j

  call MPI_Init()
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  tiles = 0
  call MPI_Dims_create(ranks, 2, tiles)
  call MPI_Cart_create(MPI_COMM_WORLD, 2, tiles, [.true., .true.], .true., grid)
  call MPI_Comm_rank(grid, rank)
  call MPI_Cart_coords(grid, rank, 2, place)
  call MPI_Cart_shift(grid, 0, 1, north, south)
  call MPI_Cart_shift(grid, 1, 1, west, east)

  angle = turn / (n * tiles)
  do concurrent (i = 1:n, j = 1:n)
    first(i, j) = product(sin(angle * (n * place + [i, j])))
  end do
  tile(1:n, 1:n) = first

  do step = 1, steps
    call swap_borders()
    tile(1:n, 1:n) = (1 - 4 * diffusion) * tile(1:n, 1:n) + diffusion * &
      (tile(:n - 1, 1:n) + tile(2:, 1:n) + tile(1:n, :n - 1) + tile(1:n, 2:))
  end do

  decay = (1 - 2 * diffusion * sum(1 - cos(angle)))**steps
  error = maxval(abs(tile(1:n, 1:n) - decay * first))
  call MPI_Allreduce(MPI_IN_PLACE, error, 1, MPI_DOUBLE_PRECISION, MPI_MAX, grid)
  if (error > 1d-12) error stop 'the answer is wrong'
  if (rank == 0) print '(i0, a, i0, a, f0.1, a)', tiles(1), ' x ', tiles(2), ' tiles: ', &
    100 * decay, '% of the wave is left, as it should be'
  call MPI_Comm_free(grid)
  call MPI_Finalize()

contains

  ! The tag tells the two directions apart when one rank is the neighbour on both sides.
  subroutine swap_borders()
    type(MPI_Request) :: requests(8)
    call MPI_Irecv(tile(0, 1:n), n, MPI_DOUBLE_PRECISION, north, 1, grid, requests(1))
    call MPI_Isend(tile(n, 1:n), n, MPI_DOUBLE_PRECISION, south, 1, grid, requests(2))
    call MPI_Irecv(tile(n + 1, 1:n), n, MPI_DOUBLE_PRECISION, south, 2, grid, requests(3))
    call MPI_Isend(tile(1, 1:n), n, MPI_DOUBLE_PRECISION, north, 2, grid, requests(4))
    call MPI_Irecv(tile(1:n, 0), n, MPI_DOUBLE_PRECISION, west, 3, grid, requests(5))
    call MPI_Isend(tile(1:n, n), n, MPI_DOUBLE_PRECISION, east, 3, grid, requests(6))
    call MPI_Irecv(tile(1:n, n + 1), n, MPI_DOUBLE_PRECISION, east, 4, grid, requests(7))
    call MPI_Isend(tile(1:n, 1), n, MPI_DOUBLE_PRECISION, west, 4, grid, requests(8))
    call MPI_Waitall(8, requests, MPI_STATUSES_IGNORE)
  end subroutine
end program
