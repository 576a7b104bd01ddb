! Fortran's callbacks get Fortran's handles and values.
! test: ranks=3
#include "style.inc"

module procedures
  use checks
  implicit none
  integer(wide), parameter :: big = 2_wide**40
  integer(wide) :: deleted = 0, freed = 0
  integer :: raised = MPI_SUCCESS
contains
#ifdef STYLE_mpi_f08
  subroutine append_digits(in_address, inout_address, count, datatype)
    use, intrinsic :: iso_c_binding
    type(c_ptr), value :: in_address, inout_address
    integer :: count
    integer, pointer :: in(:), inout(:)
    type(MPI_Datatype) :: datatype
    call c_f_pointer(in_address, in, [count])
    call c_f_pointer(inout_address, inout, [count])
#else
  subroutine append_digits(in, inout, count, datatype)
    integer :: count, in(count), inout(count), datatype
#endif
    CHECK(datatype == MPI_INTEGER)
    inout = in * 10**ceiling(log10(inout + 0.5)) + inout
  end subroutine

  subroutine add_state(comm, key, state, value, copy, keep, code)
    HANDLE(MPI_Comm) :: comm
    integer :: key, code
    integer(wide) :: state, value, copy
    logical :: keep
    CHECK(comm == MPI_COMM_WORLD)
    copy = value + state
    keep = .true.
    code = MPI_SUCCESS
  end subroutine

  subroutine note_deletion(comm, key, value, state, code)
    HANDLE(MPI_Comm) :: comm
    integer :: key, code
    integer(wide) :: value, state
    deleted = value
    code = MPI_SUCCESS
  end subroutine

  subroutine note_error(comm, code)
    HANDLE(MPI_Comm) :: comm
    integer :: code
    CHECK(comm == MPI_COMM_SELF)
    raised = code
  end subroutine

  subroutine describe(state, status, code)
    integer(wide) :: state
    STATUS(status)
    integer :: code
    FIELD(status, MPI_TAG) = int(state - big)
    call MPI_Status_set_elements(status, MPI_REAL, 3, code)
  end subroutine

  subroutine release(state, code)
    integer(wide) :: state
    integer :: code
    freed = state
    code = MPI_SUCCESS
  end subroutine

  subroutine cancel(state, complete, code)
    integer(wide) :: state
    logical :: complete
    integer :: code
    code = merge(MPI_ERR_OTHER, MPI_SUCCESS, complete)
  end subroutine
end module

program callbacks
  use procedures
  implicit none
  call start()
  call operations_reduce_in_rank_order()
  call attributes_are_copied_and_deleted()
  call handlers_hear_of_errors()
  call generalised_requests_fill_their_status()
#ifndef STYLE_mpi_f08
  call old_attributes_are_plain_integers()
#endif
  call MPI_Finalize(ierror)
contains
  subroutine operations_reduce_in_rank_order()
    HANDLE(MPI_Op) :: op
    integer :: digits(2)
    call MPI_Op_create(append_digits, .false., op, ierror)
    call MPI_Allreduce([1 + rank, 9 - rank], digits, 2, MPI_INTEGER, op, MPI_COMM_WORLD, ierror)
    CHECK(all(digits == [123, 987]))
    call MPI_Op_free(op, ierror)
  end subroutine

  subroutine attributes_are_copied_and_deleted()
    HANDLE(MPI_Comm) :: copy
    integer :: keys(3), i
    integer(wide) :: value
    logical :: found
    call MPI_Comm_create_keyval(add_state, note_deletion, keys(1), big, ierror)
    call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, keys(2), big, ierror)
    call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, keys(3), big, ierror)
    do i = 1, 3
      call MPI_Comm_set_attr(MPI_COMM_WORLD, keys(i), big + i, ierror)
    end do
    call MPI_Comm_dup(MPI_COMM_WORLD, copy, ierror)
    call MPI_Comm_get_attr(copy, keys(2), value, found, ierror)
    CHECK(found .and. value == big + 2)
    call MPI_Comm_get_attr(copy, keys(3), value, found, ierror)
    CHECK(.not. found)
    call MPI_Comm_free(copy, ierror)
    CHECK(deleted == 2 * big + 1)
    do i = 1, 3
      call MPI_Comm_delete_attr(MPI_COMM_WORLD, keys(i), ierror)
      call MPI_Comm_free_keyval(keys(i), ierror)
    end do
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, value, found, ierror)
    CHECK(found .and. value == huge(0))
  end subroutine

  subroutine handlers_hear_of_errors()
    HANDLE(MPI_Errhandler) :: handler
    character(MPI_MAX_ERROR_STRING) :: text
    integer :: code, length
    call MPI_Comm_create_errhandler(note_error, handler, ierror)
    call MPI_Comm_set_errhandler(MPI_COMM_SELF, handler, ierror)
    call MPI_Errhandler_free(handler, ierror)
    call MPI_Send(rank, 1, MPI_INTEGER, 7, 0, MPI_COMM_SELF, code)
    CHECK(code == MPI_ERR_RANK .and. raised == code)
    call MPI_Error_string(code, text, length, ierror)
    CHECK(index(text, 'dest is 7') > 0 .and. length == len_trim(text))
    call MPI_Comm_set_attr(MPI_COMM_SELF, MPI_TAG_UB, big, code)
    CHECK(code == MPI_ERR_KEYVAL .and. raised == code)
    call MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL, ierror)
  end subroutine

  subroutine generalised_requests_fill_their_status()
    HANDLE(MPI_Request) :: request
    STATUS(status)
    integer(wide) :: state
    integer :: count
    state = big + 4
    call MPI_Grequest_start(describe, release, cancel, state, request, ierror)
    call MPI_Cancel(request, ierror)
    call MPI_Grequest_complete(request, ierror)
    call MPI_Wait(request, status, ierror)
    call MPI_Get_count(status, MPI_REAL, count, ierror)
    CHECK(FIELD(status, MPI_TAG) == 4 .and. count == 3 .and. freed == state)
  end subroutine

#ifndef STYLE_mpi_f08
  subroutine old_attributes_are_plain_integers()
    integer :: key, copy, value(2)
    logical :: found
    call MPI_Keyval_create(MPI_DUP_FN, MPI_NULL_DELETE_FN, key, 0, ierror)
    call MPI_Attr_put(MPI_COMM_SELF, key, -5, ierror)
    call MPI_Comm_dup(MPI_COMM_SELF, copy, ierror)
    value = 0
    call MPI_Attr_get(copy, key, value(1), found, ierror)
    CHECK(found .and. all(value == [-5, 0]))
    call MPI_Comm_free(copy, ierror)
    call MPI_Keyval_free(key, ierror)
  end subroutine
#endif
end program
