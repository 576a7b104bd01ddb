/* What is particular to shared and dynamic windows, and the attributes of all. */
/* test: ranks=1,4 skip=cuda,hip */
#include "mpi/info.h"
#include "windows.h"

#include <unistd.h>

static void attributes_describe_the_window(struct array *array) {
    const int flavors[] = {MPI_WIN_FLAVOR_CREATE, MPI_WIN_FLAVOR_CREATE, MPI_WIN_FLAVOR_ALLOCATE,
                           MPI_WIN_FLAVOR_DYNAMIC, MPI_WIN_FLAVOR_SHARED};
    bool dynamic = array->kind == DYNAMIC;
    void *base;
    MPI_Aint *bytes;
    int *number, found;
    MPI_Win_get_attr(array->win, MPI_WIN_BASE, &base, &found);
    CHECK(found && base == (dynamic ? MPI_BOTTOM : array->cells));
    MPI_Win_get_attr(array->win, MPI_WIN_SIZE, &bytes, &found);
    CHECK_EQUAL(*bytes, dynamic ? 0 : 3 * sizeof(long));
    MPI_Win_get_attr(array->win, MPI_WIN_DISP_UNIT, &number, &found);
    CHECK_EQUAL(*number, dynamic ? 1 : unit_of(rank));
    MPI_Win_get_attr(array->win, MPI_WIN_CREATE_FLAVOR, &number, &found);
    CHECK_EQUAL(*number, flavors[array->kind]);
    MPI_Win_get_attr(array->win, MPI_WIN_MODEL, &number, &found);
    CHECK_EQUAL(*number, MPI_WIN_UNIFIED);
}

/* Rank r has r ints, so rank 0 has none. */
static void a_shared_window_is_one_block_in_rank_order(void) {
    if (size == 1 || !on_one_host()) return;
    MPI_Win win;
    MPI_Aint bytes;
    int *mine, *all, unit;
    MPI_Win_allocate_shared(rank * (MPI_Aint)sizeof(int), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &mine,
                            &win);
    MPI_Win_shared_query(win, 0, &bytes, &unit, &all);
    CHECK(bytes == 0 && all == NULL);
    MPI_Win_shared_query(win, MPI_PROC_NULL, &bytes, &unit, &all);
    CHECK_EQUAL(bytes, sizeof(int));
    for (int i = 0; i < rank; i++) mine[i] = rank;
    MPI_Win_fence(0, win);
    for (int owner = 1; owner < size; owner++)
        for (int i = 0; i < owner; i++) CHECK_EQUAL(*all++, owner);
    MPI_Win_free(&win);
}

static void one_datatype_can_span_several_attachments(void) {
    static long cells[3];
    MPI_Win win;
    MPI_Aint addresses[2];
    MPI_Datatype both;
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    for (size_t i = 0; i < 2; i++) {
        MPI_Win_attach(win, &cells[2 * i], sizeof(long));
        MPI_Get_address(&cells[2 * i], &addresses[i]);
    }
    CHECK_CLASS(MPI_Win_attach(win, cells, sizeof cells), MPI_ERR_RMA_ATTACH);
    MPI_Bcast(addresses, 2, MPI_AINT, 0, MPI_COMM_WORLD);
    MPI_Type_create_hindexed_block(2, 1, addresses, MPI_LONG, &both);
    MPI_Type_commit(&both);
    const long values[] = {1, 2};
    MPI_Win_fence(0, win);
    MPI_Accumulate(values, 2, MPI_LONG, 0, 0, 1, both, MPI_SUM, win);
    CHECK_EQUAL(MPI_Win_fence(0, win), MPI_SUCCESS);
    if (rank == 0) CHECK(cells[0] == size && cells[1] == 0 && cells[2] == 2L * size);
    CHECK_EQUAL(MPI_Win_detach(win, cells), MPI_SUCCESS);
    CHECK_CLASS(MPI_Win_detach(win, cells), MPI_ERR_BASE);
    MPI_Type_free(&both);
    MPI_Win_free(&win);
}

static void each_part_of_a_shared_window_is_aligned_as_asked(void) {
    enum { ALIGNMENT = 2 << 20 };
    if (!on_one_host()) return;
    for (int apart = 0; apart <= 1; apart++) {
        MPI_Info info = info_with("mpi_minimum_memory_alignment", " 2097152 ");
        MPI_Info_set(info, "alloc_shared_noncontig", apart ? " True" : "false");
        MPI_Win win;
        char *mine;
        MPI_Win_allocate_shared(rank ? 100 : 0, 1, info, MPI_COMM_WORLD, &mine, &win);
        if (apart || rank == 1) CHECK_EQUAL((uintptr_t)mine % ALIGNMENT, 0);
        MPI_Win_free(&win);
        MPI_Info_free(&info);
    }
}

/* Rank 0 is slow to finish its stores, and the others load through the pointer that they asked for.
 */
static void synchronisation_covers_memory_that_was_queried(void) {
    MPI_Win win;
    MPI_Aint bytes;
    int *mine, *first, unit;
    MPI_Win_allocate(sizeof *mine, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &mine, &win);
    MPI_Win_shared_query(win, MPI_PROC_NULL, &bytes, &unit, &first);
    CHECK((first == mine) == (rank == 0));
    if (rank == 0) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    *mine = 1;
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        usleep(20000);
        *mine = 2;
        MPI_Win_unlock(0, win);
    }
    MPI_Win_lock_all(0, win);
    if (bytes) CHECK_EQUAL(*first, 2);
    MPI_Win_unlock_all(win);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) usleep(20000);
    *mine = 3;
    MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    if (bytes) CHECK_EQUAL(*first, 3);
    MPI_Win_free(&win);
}

static void loads_after_a_fence_see_every_put(void) {
    if (!on_one_host()) return;
    MPI_Win win;
    MPI_Aint bytes;
    int *mine, *next, unit;
    MPI_Win_allocate_shared(sizeof *mine, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &mine, &win);
    MPI_Win_shared_query(win, (rank + 1) % size, &bytes, &unit, &next);
    for (int round = 1; round <= 50; round++) {
        MPI_Win_fence(0, win);
        MPI_Put(&round, 1, MPI_INT, (rank + 1) % size, 0, 1, MPI_INT, win);
        MPI_Win_fence(0, win);
        CHECK_EQUAL(*next, round);
    }
    MPI_Win_free(&win);
}

/* Rank 1 raises the flag only after a send that needs rank 0 to answer. */
static void polling_by_request_makes_progress(void) {
    MPI_Win win;
    MPI_Request receiving, fetching;
    int *flag, seen = rank || size == 1;
    MPI_Win_allocate(sizeof *flag, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &flag, &win);
    *flag = 0;
    MPI_Irecv(NULL, 0, MPI_INT, seen ? MPI_PROC_NULL : 1, 0, MPI_COMM_WORLD, &receiving);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock_all(0, win);
    if (rank == 1) {
        usleep(10000);
        MPI_Ssend(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
        MPI_Accumulate(&seen, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_REPLACE, win);
    }
    while (!seen) {
        MPI_Rget_accumulate(NULL, 0, MPI_INT, &seen, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_NO_OP, win,
                            &fetching);
        MPI_Wait(&fetching, MPI_STATUS_IGNORE);
    }
    MPI_Win_unlock_all(win);
    MPI_Wait(&receiving, MPI_STATUS_IGNORE);
    MPI_Win_free(&win);
}

int main(void) {
    test_start();
    for_each_window(3, MPI_INFO_NULL, attributes_describe_the_window);
    RUN(a_shared_window_is_one_block_in_rank_order);
    RUN(one_datatype_can_span_several_attachments);
    RUN(each_part_of_a_shared_window_is_aligned_as_asked);
    RUN(synchronisation_covers_memory_that_was_queried);
    RUN(loads_after_a_fence_see_every_put);
    RUN(polling_by_request_makes_progress);
    return test_finish();
}
