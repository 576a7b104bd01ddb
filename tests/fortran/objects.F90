! Windows, files and allocated memory, whose arguments are addresses and offsets.
#include "style.inc"

module conversions
  use checks
  use, intrinsic :: iso_c_binding
  implicit none
contains
  ! The file holds each integer less `state`.
  subroutine add_state(user, datatype, count, file, position, state, code)
    type(c_ptr), value :: user, file
    HANDLE(MPI_Datatype) :: datatype
    integer :: count, code
    integer(MPI_OFFSET_KIND) :: position
    integer(wide) :: state
    integer, pointer :: to(:), from(:)
    CHECK(datatype == MPI_INTEGER)
    call c_f_pointer(user, to, [position + count])
    call c_f_pointer(file, from, [count])
    to(position + 1:) = from + int(state)
    code = MPI_SUCCESS
  end subroutine

  subroutine measure(datatype, extent, state, code)
    HANDLE(MPI_Datatype) :: datatype
    integer(wide) :: extent, state
    integer :: code
    extent = 4
    code = MPI_SUCCESS
  end subroutine
end module

program objects
  use conversions
  implicit none
  call start()
  call windows_describe_themselves()
  call files_are_read_through_conversions()
  call MPI_Finalize(ierror)
contains
  subroutine windows_describe_themselves()
    HANDLE(MPI_Win) :: window
    type(c_ptr) :: base
    integer(wide) :: value
    logical :: found
#if defined(STYLE_mpi) && defined(ABI_mpich)
    call MPI_Win_allocate(40_wide, 4, MPI_INFO_NULL, MPI_COMM_WORLD, value, window, ierror)
    base = transfer(value, base)
#else
    call MPI_Win_allocate(40_wide, 4, MPI_INFO_NULL, MPI_COMM_WORLD, base, window, ierror)
#endif
    call MPI_Win_get_attr(window, MPI_WIN_BASE, value, found, ierror)
    CHECK(found .and. value == transfer(base, value))
    call MPI_Win_get_attr(window, MPI_WIN_SIZE, value, found, ierror)
    CHECK(found .and. value == 40)
    call MPI_Win_get_attr(window, MPI_WIN_DISP_UNIT, value, found, ierror)
    CHECK(found .and. value == 4)
    call MPI_Win_get_attr(window, MPI_WIN_CREATE_FLAVOR, value, found, ierror)
    CHECK(found .and. value == MPI_WIN_FLAVOR_ALLOCATE)
    call MPI_Win_free(window, ierror)
    CHECK(window == MPI_WIN_NULL)
  end subroutine

  subroutine files_are_read_through_conversions()
    HANDLE(MPI_File) :: file
    HANDLE(MPI_Datatype) :: unit, tile
    character(4096) :: path
    character(MPI_MAX_DATAREP_STRING) :: name
    integer(MPI_OFFSET_KIND) :: offset
    integer :: got(2)
#if defined(STYLE_mpi) && defined(ABI_mpich)
    external MPI_CONVERSION_FN_NULL
#endif
    call get_command_argument(0, path)
    path = trim(path) // '.data'
    call MPI_Register_datarep('shifted  ', add_state, MPI_CONVERSION_FN_NULL, measure, 10_wide, &
                              ierror)
    call MPI_File_open(MPI_COMM_WORLD, path, &
                       MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE, &
                       MPI_INFO_NULL, file, ierror)
    CHECK(ierror == MPI_SUCCESS)
    offset = 8 * rank
    call MPI_File_set_view(file, offset, MPI_INTEGER, MPI_INTEGER, 'shifted', MPI_INFO_NULL, ierror)
    call MPI_File_get_view(file, offset, unit, tile, name, ierror)
    CHECK(offset == 8 * rank .and. unit == MPI_INTEGER .and. name == 'shifted')
    offset = 0
    call MPI_File_write_at(file, offset, [rank, 5], 2, MPI_INTEGER, MPI_STATUS_IGNORE, ierror)
    call MPI_File_read_at(file, offset, got, 2, MPI_INTEGER, MPI_STATUS_IGNORE, ierror)
    CHECK(all(got == [rank + 10, 15]))
    call MPI_File_close(file, ierror)
    CHECK(file == MPI_FILE_NULL)
  end subroutine
end program
