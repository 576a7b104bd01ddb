! With mpi_f08 an array section is a buffer as if its elements were packed, in every kind of call.
! test: ranks=3 abis=standard,mpich
module doubling
  use, intrinsic :: iso_c_binding
  use mpi_f08
  implicit none
contains
  ! A representation that doubles integers on the way out, and knows no other datatype.
  subroutine store(memory, datatype, count, stored, position, state, code)
    type(c_ptr), value :: memory, stored
    type(MPI_Datatype) :: datatype
    integer :: count, code
    integer(MPI_OFFSET_KIND) :: position
    integer(MPI_ADDRESS_KIND) :: state
    integer, pointer :: from(:), to(:)
    call c_f_pointer(memory, from, [position + count])
    call c_f_pointer(stored, to, [count])
    to = int(state) * from(position + 1:)
    code = merge(MPI_SUCCESS, MPI_ERR_TYPE, datatype == MPI_INTEGER)
  end subroutine

  subroutine measure(datatype, extent, state, code)
    type(MPI_Datatype) :: datatype
    integer(MPI_ADDRESS_KIND) :: extent, state
    integer :: code
    extent = 2 * state
    code = merge(MPI_SUCCESS, MPI_ERR_TYPE, datatype == MPI_INTEGER)
  end subroutine
end module

program sections
  use doubling
  implicit none
  type(MPI_Comm) :: world
  integer :: rank, ranks, left, right, i
  call MPI_Init()
  world = MPI_COMM_WORLD
  call MPI_Comm_rank(world, rank)
  call MPI_Comm_size(world, ranks)
  left = modulo(rank - 1, ranks)
  right = modulo(rank + 1, ranks)
  call random_sections_match_packed_copies()
  call elements_may_hold_several_items()
  call components_are_received_in_place()
  call collectives_touch_only_what_they_cover()
  call persistent_calls_read_the_section_afresh()
  call sections_are_accumulated_into_windows()
  call items_keep_their_types()
  call long_sections_are_converted_in_parts()
  call overruns_and_strided_windows_are_refused()
  call large_counts_pick_the_large_call()
  call MPI_Finalize()
contains
  integer function pick(low, high)
    integer, intent(in) :: low, high
    real :: fraction
    call random_number(fraction)
    pick = low + int(fraction * (high - low + 1))
  end function

  ! The oracle is the same message between the packed copies that Fortran's assignment makes.
  subroutine random_sections_match_packed_copies()
    integer, target, asynchronous :: from(7, 6, 5), to(7, 6, 5)
    integer :: expected(7, 6, 5), a(3), b(3), step(3), trial, count, block, gap
    integer, allocatable :: packed_from(:), packed_to(:)
    type(MPI_Datatype) :: item
    type(MPI_Request) :: requests(2)
    call random_init(repeatable=.true., image_distinct=.false.)
    from = reshape([(i, i = 1, size(from))], shape(from))
    do trial = 1, 500
      do i = 1, 3
        a(i) = pick(1, size(from, i))
        b(i) = pick(1, size(from, i))
        step(i) = sign(pick(1, 2), b(i) - a(i))
      end do
      to = -from
      expected = to
      associate (sent => from(a(1):b(1):step(1), a(2):b(2):step(2), a(3):b(3):step(3)), &
                 got => to(a(1):b(1):step(1), a(2):b(2):step(2), a(3):b(3):step(3)))
        block = pick(1, 3)
        gap = pick(0, 1)
        call MPI_Type_vector(2, block, block + gap, MPI_INTEGER, item)
        call MPI_Type_commit(item)
        count = max(0, size(sent) / (2 * block + gap) - pick(0, 1))
        packed_from = pack(sent, .true.)
        packed_to = pack(got, .true.)
        call MPI_Sendrecv(packed_from, count, item, 0, 0, packed_to, count, item, 0, 0, &
                          MPI_COMM_SELF, MPI_STATUS_IGNORE)
        expected(a(1):b(1):step(1), a(2):b(2):step(2), a(3):b(3):step(3)) = &
          reshape(packed_to, shape(got))
        call MPI_Irecv(got, count, item, left, 0, world, requests(1))
        call MPI_Isend(sent, count, item, right, 0, world, requests(2))
        call MPI_Type_free(item)
        call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
      end associate
      if (any(to /= expected)) error stop 'a random section differs from its packed copy'
    end do
  end subroutine

  subroutine elements_may_hold_several_items()
    complex :: waves(6)
    type(MPI_Status) :: status
    integer :: count
    waves = [(cmplx(i, rank), i = 1, 6)]
    call MPI_Sendrecv_replace(waves(::2), 5, MPI_REAL, right, 0, left, 0, world, status)
    call MPI_Get_count(status, MPI_REAL, count)
    if (count /= 5 .or. any(aimag(waves) /= [left, rank, left, rank, rank, rank])) error stop 'items'
  end subroutine

  ! MPICH's module has the compiler pass a temporary copy, so no library can make it work there.
  subroutine components_are_received_in_place()
    type particle
      real(8) :: mass
      integer :: owner
    end type
    type(particle), asynchronous :: cloud(3)
    type(MPI_Request) :: request
    integer :: length
    character(MPI_MAX_LIBRARY_VERSION_STRING) :: library
    call MPI_Get_library_version(library, length)
    if (index(library, 'MPICH') > 0) return
    cloud = particle(2, -1)
    call MPI_Irecv(cloud%owner, 3, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request)
    call MPI_Send([4, 5, 6], 3, MPI_INTEGER, 0, 0, MPI_COMM_SELF)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    if (any(cloud%owner /= [4, 5, 6]) .or. any(cloud%mass /= 2)) error stop 'components'
  end subroutine

  subroutine collectives_touch_only_what_they_cover()
    integer, asynchronous :: table(2, 4)
    type(MPI_Request) :: request
    table = 1
    call MPI_Iallreduce(MPI_IN_PLACE, table(1, :), 3, MPI_INTEGER, MPI_SUM, world, request)
    table(1, 4) = 9
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    if (any(table(1, :) /= [ranks, ranks, ranks, 9]) .or. any(table(2, :) /= 1)) error stop 'sum'
    call MPI_Allgather(rank, 1, MPI_INTEGER, table(2, 4:1:-1), 1, MPI_INTEGER, world)
    if (any(table(2, :) /= [1, 2, 1, 0])) error stop 'gather'
    call MPI_Reduce_local(table(2, [3, 2]), table(1, :), 2, MPI_INTEGER, MPI_SUM)
    if (any(table(1, :) /= [ranks + 1, ranks + 2, ranks, 9])) error stop 'vector subscript'
  end subroutine

  subroutine persistent_calls_read_the_section_afresh()
    integer, asynchronous :: table(2, 3)
    type(MPI_Request) :: request
    call MPI_Allreduce_init(table(1, :), table(2, :), 3, MPI_INTEGER, MPI_SUM, world, &
                            MPI_INFO_NULL, request)
    do i = 1, 3
      table(1, :) = [i, 1, 0]
      table(2, :) = -1
      call MPI_Start(request)
      call MPI_Wait(request, MPI_STATUS_IGNORE)
      if (any(table(2, :) /= ranks * table(1, :))) error stop 'persistent'
    end do
    call MPI_Request_free(request)
  end subroutine

  subroutine sections_are_accumulated_into_windows()
    real(8), asynchronous :: totals(3), parts(2, 4)
    type(MPI_Win) :: window
    totals = 0
    parts = reshape([(i, i = 1, 8)], [2, 4])
    call MPI_Win_create(totals, 24_MPI_ADDRESS_KIND, 8, MPI_INFO_NULL, world, window)
    call MPI_Win_fence(0, window)
    call MPI_Accumulate(parts(2, :), 3, MPI_DOUBLE_PRECISION, 0, 0_MPI_ADDRESS_KIND, 3, &
                        MPI_DOUBLE_PRECISION, MPI_SUM, window)
    call MPI_Win_fence(0, window)
    call MPI_Get(parts(1, 2:), 3, MPI_DOUBLE_PRECISION, 0, 0_MPI_ADDRESS_KIND, 3, &
                 MPI_DOUBLE_PRECISION, window)
    call MPI_Win_fence(0, window)
    if (any(parts(1, :) /= [1, 2 * ranks, 4 * ranks, 6 * ranks])) error stop 'window'
    call MPI_Win_free(window)
  end subroutine

  ! Neither a mixed struct nor an item that lies in two elements may be taken for bytes.
  subroutine items_keep_their_types()
    type, bind(c) :: cell
      real(8) :: mass
      integer :: owner
    end type
    type(cell) :: cells(3)
    type(MPI_Datatype) :: item
    type(MPI_File) :: file
    type(MPI_Win) :: window
    integer(1) :: stored(24)
    integer :: row(4)
    character(32) :: name
    real, asynchronous :: halves(4)
    complex, asynchronous :: total
    call MPI_Type_create_struct(2, [1, 1], [integer(MPI_ADDRESS_KIND) :: 0, 8], &
                                [MPI_DOUBLE_PRECISION, MPI_INTEGER], item)
    call MPI_Type_commit(item)
    write (name, '(a, i0)') 'sections.', getpid()
    call MPI_File_open(MPI_COMM_SELF, name, MPI_MODE_CREATE + MPI_MODE_RDWR + &
                       MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, file)
    call MPI_File_set_view(file, 0_MPI_OFFSET_KIND, MPI_BYTE, MPI_BYTE, 'external32', MPI_INFO_NULL)
    cells = [(cell(2, i), i = 1, 3)]
    call MPI_File_write_at(file, 0_MPI_OFFSET_KIND, cells(::2), 2, item, MPI_STATUS_IGNORE)
    call MPI_File_read_at(file, 0_MPI_OFFSET_KIND, stored, 24, MPI_BYTE, MPI_STATUS_IGNORE)
    if (any(stored([1, 12, 13, 24]) /= [64, 1, 64, 3])) error stop 'stored form'
    call MPI_File_read_at(file, 0_MPI_OFFSET_KIND, cells(3:1:-2), 2, item, MPI_STATUS_IGNORE)
    if (any(cells%owner /= [3, 2, 1]) .or. any(cells%mass /= 2)) error stop 'read back'
    call MPI_Register_datarep('doubled', MPI_CONVERSION_FN_NULL, store, measure, 2_MPI_ADDRESS_KIND)
    call MPI_File_set_view(file, 0_MPI_OFFSET_KIND, MPI_INTEGER, MPI_INTEGER, 'doubled', &
                           MPI_INFO_NULL)
    row = [1, 2, 3, 4]
    call MPI_File_write_at(file, 0_MPI_OFFSET_KIND, row(::2), 2, MPI_INTEGER, MPI_STATUS_IGNORE)
    call MPI_File_read_at(file, 0_MPI_OFFSET_KIND, row(4:1:-2), 2, MPI_INTEGER, MPI_STATUS_IGNORE)
    if (any(row /= [1, 6, 3, 2])) error stop 'doubled'
    call MPI_File_close(file)
    call MPI_Type_free(item)

    halves = [1, -1, 2, -1]
    total = 0
    call MPI_Win_create(total, 8_MPI_ADDRESS_KIND, 8, MPI_INFO_NULL, world, window)
    call MPI_Win_fence(0, window)
    call MPI_Accumulate(halves(::2), 1, MPI_COMPLEX, 0, 0_MPI_ADDRESS_KIND, 1, MPI_COMPLEX, &
                        MPI_SUM, window)
    call MPI_Win_fence(0, window)
    if (rank == 0 .and. total /= cmplx(ranks, 2 * ranks)) error stop 'halves'
    call MPI_Win_free(window)
  end subroutine

  subroutine long_sections_are_converted_in_parts()
    integer, parameter :: n = 900, used = n * n / 2 - 7
    character(10), parameter :: representations(2) = ['external32', 'doubled   ']
    integer, allocatable :: from(:, :), to(:, :), expected(:)
    integer(1) :: stored(8)
    integer(MPI_ADDRESS_KIND) :: position
    type(MPI_File) :: file
    character(32) :: name
    integer :: factor
    allocate (from(n, n), to(n, n))
    from = reshape([(i, i = 1, size(from))], shape(from))
    write (name, '(a, i0)') 'sections.', getpid()
    call MPI_File_open(MPI_COMM_SELF, name, MPI_MODE_CREATE + MPI_MODE_RDWR + &
                       MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, file)
    do factor = 1, 2
      call MPI_File_set_view(file, 0_MPI_OFFSET_KIND, MPI_INTEGER, MPI_INTEGER, &
                             representations(factor), MPI_INFO_NULL)
      to = 0
      call MPI_File_write_all(file, from(::2, n:1:-1), used, MPI_INTEGER, MPI_STATUS_IGNORE)
      call MPI_File_read_at(file, 0_MPI_OFFSET_KIND, to(:, 2::2), used, MPI_INTEGER, &
                            MPI_STATUS_IGNORE)
      expected = factor * pack(from(::2, n:1:-1), .true.)
      expected(used + 1:) = 0
      if (any(pack(to(:, 2::2), .true.) /= expected) .or. any(to(:, ::2) /= 0)) error stop 'long'
    end do
    call MPI_File_close(file)
    position = 0
    call MPI_Pack_external('external32', from(1:3:2, 1), 2, MPI_INTEGER, stored, &
                           8_MPI_ADDRESS_KIND, position)
    if (any(stored /= [0, 0, 0, 1, 0, 0, 0, 3])) error stop 'packed section'
  end subroutine

  subroutine overruns_and_strided_windows_are_refused()
    integer :: row(8), code, length
    character(MPI_MAX_ERROR_STRING) :: text
    type(MPI_Win) :: window
    call MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN)
    call MPI_Recv(row(::2), 5, MPI_INTEGER, left, 0, world, MPI_STATUS_IGNORE, code)
    call MPI_Error_string(code, text, length)
    if (code /= MPI_ERR_COUNT .or. index(text, 'section of 16 bytes') == 0) error stop 'overrun'
    call MPI_Win_create(row(::2), 16_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, world, window, code)
    if (code /= MPI_ERR_BUFFER) error stop 'strided window'
    call MPI_Comm_set_errhandler(world, MPI_ERRORS_ARE_FATAL)
  end subroutine

  subroutine large_counts_pick_the_large_call()
    integer(MPI_COUNT_KIND), parameter :: many = 2_MPI_COUNT_KIND**33
    integer(MPI_COUNT_KIND) :: bytes
    type(MPI_Datatype) :: long
    integer :: row(4)
    call MPI_Type_contiguous(many, MPI_INTEGER, long)
    call MPI_Type_size(datatype=long, size=bytes)
    call MPI_Type_free(long)
    row = rank
    call MPI_Bcast(row(::2), 2_MPI_COUNT_KIND, MPI_INTEGER, 1, world)
    if (bytes /= 4 * many .or. any(row /= [1, rank, 1, rank])) error stop 'large'
  end subroutine
end program
