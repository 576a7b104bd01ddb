! Each kind of argument that Fortran passes differently from C arrives right, and comes back right.
! test: ranks=3
#include "style.inc"

program arguments
  use checks
  implicit none
  call start()
  call statuses_are_filled_or_ignored()
  call indexes_count_from_one()
  call in_place_and_bottom_are_recognised()
  call arrays_of_types_follow_the_communicator()
  call logicals_and_weights_describe_topologies()
  call strings_are_trimmed_and_padded()
  call sizes_and_addresses_are_in_bytes()
  call detaching_leaves_the_buffer_alone()
#ifndef STYLE_mpi_f08
  call removed_calls_take_plain_integers()
#endif
  call MPI_Finalize(ierror)
contains
  subroutine statuses_are_filled_or_ignored()
    STATUS(status)
    STATUSES(statuses, 2)
    HANDLE(MPI_Request) :: requests(2)
    integer :: got(4), count
    call MPI_Sendrecv([rank, 7], 2, MPI_INTEGER, right, 5, got, 4, MPI_INTEGER, MPI_ANY_SOURCE, &
                      MPI_ANY_TAG, MPI_COMM_WORLD, status, ierror)
    call MPI_Get_count(status, MPI_INTEGER, count, ierror)
    CHECK(count == 2 .and. all(got(:2) == [left, 7]))
    CHECK(FIELD(status, MPI_SOURCE) == left .and. FIELD(status, MPI_TAG) == 5)

    call MPI_Isend(rank, 1, MPI_INTEGER, 0, 6, MPI_COMM_SELF, requests(1), ierror)
    call MPI_Irecv(got, 1, MPI_INTEGER, 0, 6, MPI_COMM_SELF, requests(2), ierror)
    call MPI_Waitall(2, requests, statuses, ierror)
    CHECK(FIELD_OF(statuses, 2, MPI_TAG) == 6 .and. requests(2) == MPI_REQUEST_NULL)

    call MPI_Isend(rank, 1, MPI_INTEGER, 0, 8, MPI_COMM_SELF, requests(2), ierror)
    call MPI_Probe(0, 8, MPI_COMM_SELF, MPI_STATUS_IGNORE, ierror)
    call MPI_Irecv(got, 1, MPI_INTEGER, 0, 8, MPI_COMM_SELF, requests(1), ierror)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, ierror)
    CHECK(FIELD(MPI_STATUS_IGNORE, MPI_TAG) == 0)
    CHECK(FIELD_OF(MPI_STATUSES_IGNORE, 1, MPI_TAG) == 0)
  end subroutine

  ! More requests than fit in a call's own scratch memory.
  subroutine indexes_count_from_one()
    integer, parameter :: many = 2000
    HANDLE(MPI_Request) :: requests(many)
    integer :: which, done, indexes(many), got
    requests = MPI_REQUEST_NULL
    call MPI_Irecv(got, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, requests(many), ierror)
    call MPI_Send(rank, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, ierror)
    call MPI_Waitany(many, requests, which, MPI_STATUS_IGNORE, ierror)
    CHECK(which == many .and. requests(many) == MPI_REQUEST_NULL)
    call MPI_Waitany(many, requests, which, MPI_STATUS_IGNORE, ierror)
    CHECK(which == MPI_UNDEFINED)
    call MPI_Irecv(got, 1, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_SELF, requests(1), ierror)
    call MPI_Irecv(got, 1, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_SELF, requests(3), ierror)
    call MPI_Waitsome(many, requests, done, indexes, MPI_STATUSES_IGNORE, ierror)
    CHECK(done == 2 .and. all(indexes(:2) == [1, 3]))
  end subroutine

  subroutine in_place_and_bottom_are_recognised()
    integer :: total
    integer(wide) :: address(1)
    HANDLE(MPI_Datatype) :: absolute
    total = rank + 1
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierror)
    CHECK(total == ranks * (ranks + 1) / 2)

    total = 40 + rank
    call MPI_Get_address(total, address(1), ierror)
    call MPI_Type_create_hindexed(1, [1], address, MPI_INTEGER, absolute, ierror)
    call MPI_Type_commit(absolute, ierror)
    call MPI_Bcast(MPI_BOTTOM, 1, absolute, 1, MPI_COMM_WORLD, ierror)
    call MPI_F_sync_reg(total)
    call MPI_Type_free(absolute, ierror)
    CHECK(total == 41 .and. absolute == MPI_DATATYPE_NULL)
  end subroutine

  subroutine arrays_of_types_follow_the_communicator()
    HANDLE(MPI_Datatype) :: types(ranks), unread(1)
    integer :: values(ranks), ones(ranks), places(ranks), i
    types = MPI_INTEGER
    ones = 1
    places = [(4 * i, i = 0, ranks - 1)]
    values = 100 * rank + places
    call MPI_Alltoallw(MPI_IN_PLACE, ones, places, unread, values, ones, places, types, &
                       MPI_COMM_WORLD, ierror)
    CHECK(all(values == 25 * places + 4 * rank))
  end subroutine

  subroutine logicals_and_weights_describe_topologies()
    HANDLE(MPI_Comm) :: grid, ring
    integer :: sizes(2), place(2), sources, destinations
    logical :: periodic(2), weighted
    call MPI_Cart_create(MPI_COMM_WORLD, 2, [ranks, 1], [.true., .false.], .false., grid, ierror)
    call MPI_Cart_get(grid, 2, sizes, periodic, place, ierror)
    CHECK(all(periodic .eqv. [.true., .false.]) .and. place(1) == rank)
    call MPI_Comm_free(grid, ierror)

    call MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, [left], MPI_UNWEIGHTED, 1, [right], &
                                        MPI_UNWEIGHTED, MPI_INFO_NULL, .false., ring, ierror)
    call MPI_Dist_graph_neighbors_count(ring, sources, destinations, weighted, ierror)
    CHECK(sources == 1 .and. .not. weighted)
    call MPI_Comm_free(ring, ierror)
  end subroutine

  subroutine strings_are_trimmed_and_padded()
    character(MPI_MAX_OBJECT_NAME) :: name
    character(12) :: value
    HANDLE(MPI_Info) :: info
    integer :: length
    logical :: found
    name = repeat('x', len(name))
    call MPI_Comm_set_name(MPI_COMM_SELF, ' the sea   ', ierror)
    call MPI_Comm_get_name(MPI_COMM_SELF, name, length, ierror)
    CHECK(name == ' the sea' .and. length == 8)

    call MPI_Info_create(info, ierror)
    call MPI_Info_set(info, '  tide ', '  high water  ', ierror)
    call MPI_Info_get(info, 'tide', len(value), value, found, ierror)
    CHECK(found .and. value == 'high water')
    call MPI_Info_get(info, 'wind', len(value), value, found, ierror)
    CHECK(.not. found .and. value == 'high water')
#ifndef ABI_openmpi
    length = 0
    call MPI_Info_get_string(info, 'tide', length, value, found, ierror)
    CHECK(length == 10 .and. value == 'high water')
    length = 4
    call MPI_Info_get_string(info, 'tide', length, value(:4), found, ierror)
    CHECK(length == 10 .and. value == 'high water')
#endif
    call MPI_Info_free(info, ierror)
  end subroutine

  subroutine sizes_and_addresses_are_in_bytes()
    real(8) :: row(3)
    integer(2) :: short
    integer(wide) :: first, last
    integer :: bytes
#if !defined(STYLE_mpif) || !defined(ABI_mpich)
    call MPI_Sizeof(row, bytes, ierror)
    CHECK(bytes == 8)
    call MPI_Sizeof(short, bytes, ierror)
    CHECK(bytes == 2)
    call MPI_Get_address(row(1), first, ierror)
    call MPI_Get_address(row(3), last, ierror)
    CHECK(MPI_Aint_diff(last, first) == 16)
#endif
    CHECK(MPI_Wtick() > 0 .and. MPI_Wtick() < 1)
  end subroutine

  subroutine detaching_leaves_the_buffer_alone()
    use, intrinsic :: iso_c_binding
    integer, target :: buffer(300)
    integer :: bytes
    type(c_ptr) :: address
    buffer = 9
    call MPI_Buffer_attach(buffer, 1200, ierror)
#ifdef STYLE_mpi_f08
    call MPI_Buffer_detach(address, bytes)
    CHECK(c_associated(address, c_loc(buffer)))
#else
    call MPI_Buffer_detach(buffer, bytes, ierror)
#endif
    CHECK(bytes == 1200 .and. all(buffer == 9))
  end subroutine

#ifndef STYLE_mpi_f08
  subroutine removed_calls_take_plain_integers()
    integer :: pair, extent(2), first, second
    real :: row(2)
    call MPI_Address(row(1), first, ierror)
    call MPI_Address(row(2), second, ierror)
    call MPI_Type_struct(2, [1, 1], [0, 3 * (second - first)], [MPI_REAL, MPI_REAL], pair, ierror)
    extent = -1
    call MPI_Type_extent(pair, extent(1), ierror)
    CHECK(all(extent == [16, -1]))
    call MPI_Type_free(pair, ierror)
  end subroutine
#endif
end program
