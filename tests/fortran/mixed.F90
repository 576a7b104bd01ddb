! Handles, statuses and attributes cross between Fortran and C, and C's profiling sees Fortran.
#include "style.inc"

program mixed
  use checks
  implicit none
  integer, external :: c_tag_of, c_ignores, c_read_attribute, c_barriers
  HANDLE(MPI_Comm) :: copy
  HANDLE(MPI_Request) :: request
  STATUS(status)
  integer :: key, got
  integer(wide) :: value
  logical :: found
  call start()

  call MPI_Comm_dup(MPI_COMM_WORLD, copy, ierror)
  call c_start_receive(got, NUMBER(copy), NUMBER(request))
  call MPI_Send(rank, 1, MPI_INTEGER, right, 12, copy, ierror)
  call MPI_Wait(request, status, ierror)
  call MPI_F_sync_reg(got)
  CHECK(got == left .and. c_tag_of(status) == 12)
  CHECK(c_ignores(MPI_STATUS_IGNORE) == 1 .and. c_ignores(status) == 0)

  call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, key, 0_wide, ierror)
  call MPI_Comm_set_attr(copy, key, 42_wide, ierror)
  CHECK(c_read_attribute(NUMBER(copy), key) == 42)
  call c_point_attribute_at(NUMBER(copy), key, got)
  call MPI_Comm_get_attr(copy, key, value, found, ierror)
  CHECK(found .and. value == loc(got))
  call MPI_Comm_free_keyval(key, ierror)

  call MPI_Barrier(copy, ierror)
  call PMPI_Barrier(copy, ierror)
  CHECK(c_barriers() == 1)
  call MPI_Comm_free(copy, ierror)
  call MPI_Finalize(ierror)
end program
