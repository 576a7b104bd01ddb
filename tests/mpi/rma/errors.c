/* Access outside a window or an epoch is an error that says where, and changes nothing. */
/* test: ranks=1,3 */
#include "windows.h"

enum { CELLS = 8 };
static const long ones[2] = {1, 1};

static void check_untouched(const struct array *array) {
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < CELLS; i++) CHECK_EQUAL(array->cells[i], 0);
}

/* In a dynamic window the target finds the fault, and the end of the epoch reports it. */
static void the_range_is_checked_to_the_byte(struct array *array) {
    int target = (rank + 1) % size;
    MPI_Aint last = cell_at(array, target, CELLS - 1);
    for (int epoch = 0; epoch < EPOCH_KINDS; epoch++) {
        for (int call = 0; call < 3; call++) {
            long room[2];
            epoch_begin(array, epoch);
            MPI_Get(room, 8, MPI_BYTE, target, last, 8, MPI_BYTE,
                    array->win); /* Opens the short cut. */
            int error =
                call == 0   ? MPI_Put(ones, 9, MPI_BYTE, target, last, 9, MPI_BYTE, array->win)
                : call == 1 ? MPI_Get(room, 9, MPI_BYTE, target, last, 9, MPI_BYTE, array->win)
                            : MPI_Get_accumulate(ones, 2, MPI_LONG, room, 2, MPI_LONG, target, last,
                                                 2, MPI_LONG, MPI_SUM, array->win);
            int later = epoch_end(array, epoch);
            CHECK(!error != !later);
            CHECK_CLASS(error ? error : later, MPI_ERR_RMA_RANGE);
        }
    }
    check_untouched(array);
}

static void a_datatype_cannot_reach_below_the_window(struct array *array) {
    MPI_Datatype backwards;
    MPI_Type_vector(2, 1, -1, MPI_LONG, &backwards);
    MPI_Type_commit(&backwards);
    epoch_begin(array, BY_FENCE);
    int error = MPI_Put(ones, 2, MPI_LONG, 0, cell_at(array, 0, 0), 1, backwards, array->win);
    if (array->kind != DYNAMIC) /* This overflows when multiplied by the unit. */
        CHECK_CLASS(MPI_Put(ones, 1, MPI_LONG, 0, (MPI_Aint)1 << 61, 1, MPI_LONG, array->win),
                    MPI_ERR_RMA_RANGE);
    int later = epoch_end(array, BY_FENCE);
    CHECK_CLASS(error ? error : later, MPI_ERR_RMA_RANGE);
    MPI_Type_free(&backwards);
    check_untouched(array);
}

static void calls_must_suit_the_epoch(struct array *array) {
    MPI_Win win = array->win;
    MPI_Aint first = cell_at(array, 0, 0);
    CHECK_CLASS(MPI_Put(ones, 1, MPI_LONG, 0, first, 1, MPI_LONG, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_unlock(0, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_flush_all(win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_complete(win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_wait(win), MPI_ERR_RMA_SYNC);
    MPI_Win_fence(0, win);
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
    CHECK_CLASS(MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_fence(0, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_free(&win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Put(ones, 1, MPI_LONG, size, first, 1, MPI_LONG, win), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Put(ones, 2, MPI_LONG, 0, first, 1, MPI_LONG, win), MPI_ERR_TRUNCATE);
    CHECK_CLASS(MPI_Accumulate(ones, 1, MPI_DOUBLE, 0, first, 1, MPI_LONG, MPI_SUM, win),
                MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Accumulate(ones, 1, MPI_LONG, 0, first, 1, MPI_LONG, MPI_MAXLOC, win),
                MPI_ERR_OP);
    CHECK_CLASS(MPI_Accumulate(ones, 1, MPI_C_BOOL, 0, first, 1, MPI_C_BOOL, MPI_SUM, win),
                MPI_ERR_OP);
    CHECK_EQUAL(MPI_Accumulate(ones, 0, MPI_C_BOOL, 0, first, 0, MPI_C_BOOL, MPI_SUM, win),
                MPI_SUCCESS);
    CHECK_EQUAL(MPI_Accumulate(ones, 0, MPI_DOUBLE, 0, first, 0, MPI_LONG, MPI_SUM, win),
                MPI_SUCCESS);
    MPI_Win_unlock(0, win);
    CHECK_CLASS(MPI_Put(ones, 1, MPI_LONG, 0, first, 1, MPI_LONG, win), MPI_ERR_RMA_SYNC);
    check_untouched(array);
}

static void check_all(struct array *array) {
    MPI_Win_set_errhandler(array->win, MPI_ERRORS_RETURN);
    the_range_is_checked_to_the_byte(array);
    a_datatype_cannot_reach_below_the_window(array);
    calls_must_suit_the_epoch(array);
}

static void a_window_that_fails_on_one_rank_fails_on_all(void) {
    MPI_Win win;
    void *base;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Win_allocate(rank ? 8 : -8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win),
                MPI_ERR_SIZE);
}

int main(void) {
    test_start();
    for_each_window(CELLS, MPI_INFO_NULL, check_all);
    RUN(a_window_that_fails_on_one_rank_fails_on_all);
    return test_finish();
}
