! Lets one program be built in each binding style. It starts with `use checks`.
#ifdef STYLE_mpi_f08
#define HANDLE(kind) type(kind)
#define STATUS(name) type(MPI_Status) :: name
#define STATUSES(name, count) type(MPI_Status) :: name(count)
#define FIELD(status, field) status%field
#define FIELD_OF(statuses, i, field) statuses(i)%field
#define NUMBER(handle) handle%MPI_VAL
#else
#define HANDLE(kind) integer
#define STATUS(name) integer :: name(MPI_STATUS_SIZE)
#define STATUSES(name, count) integer :: name(MPI_STATUS_SIZE, count)
#define FIELD(status, field) status(field)
#define FIELD_OF(statuses, i, field) statuses(field, i)
#define NUMBER(handle) handle
#endif
#define CHECK(condition) call check(condition, __LINE__)

module checks
#if defined(STYLE_mpi_f08)
  use mpi_f08
#elif defined(STYLE_mpi)
  use mpi
#endif
  implicit none
#ifdef STYLE_mpif
  include 'mpif.h'
#endif
  integer, parameter :: wide = MPI_ADDRESS_KIND
  integer :: rank, ranks, left, right, ierror
contains
  subroutine start()
    call MPI_Init(ierror)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierror)
    left = modulo(rank - 1, ranks)
    right = modulo(rank + 1, ranks)
  end subroutine

  subroutine check(condition, line)
    logical, intent(in) :: condition
    integer, intent(in) :: line
    if (condition) return
    print '(a, i0, a, i0)', 'rank ', rank, ' failed the check at line ', line
    error stop
  end subroutine
end module
