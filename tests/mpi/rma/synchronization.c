/* Locks exclude, and no operation reaches a target before its epoch has begun there. */
/* test: ranks=2,5 */
#include "windows.h"

#include <unistd.h>

/* Two targets at a time, locked in rank order as a careful program would. */
static void exclusive_locks_protect_a_read_and_a_write(struct array *array) {
    enum { ROUNDS = 15 };
    for (int round = 0; round < ROUNDS; round++) {
        long counts[2];
        for (int target = 0; target < 2; target++)
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, array->win);
        for (int target = 1; target >= 0; target--) {
            MPI_Aint cell = cell_at(array, target, 0);
            MPI_Get(&counts[target], 1, MPI_LONG, target, cell, 1, MPI_LONG, array->win);
            MPI_Win_flush_local(target, array->win);
            counts[target]++;
            MPI_Put(&counts[target], 1, MPI_LONG, target, cell, 1, MPI_LONG, array->win);
            MPI_Win_unlock(target, array->win);
        }
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank < 2) CHECK_EQUAL(array->cells[0], ROUNDS * size);
}

static void readers_that_poll_let_a_writer_in(struct array *array) {
    long flag = rank == size - 1;
    do {
        MPI_Win_lock(flag ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 0, 0, array->win);
        if (flag)
            MPI_Put(&flag, 1, MPI_LONG, 0, cell_at(array, 0, 1), 1, MPI_LONG, array->win);
        else
            MPI_Get(&flag, 1, MPI_LONG, 0, cell_at(array, 0, 1), 1, MPI_LONG, array->win);
        MPI_Win_unlock(0, array->win);
    } while (!flag);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void a_late_target_is_not_written_early(struct array *array) {
    for (int epoch = BY_FENCE; epoch <= BY_GROUPS; epoch++) {
        long one = 1;
        if (rank == 0) usleep(10000);
        if (rank == 0) MPI_Iprobe(0, 0, MPI_COMM_WORLD, &(int){0}, MPI_STATUS_IGNORE);
        array->cells[2] = 100;
        epoch_begin(array, epoch);
        MPI_Accumulate(&one, 1, MPI_LONG, 0, cell_at(array, 0, 2), 1, MPI_LONG, MPI_SUM,
                       array->win);
        epoch_end(array, epoch);
        if (rank == 0) CHECK_EQUAL(array->cells[2], 100 + size);
    }
}

/* The writer changes with each epoch, and the next one reads what the last wrote. */
static void each_epoch_sees_the_one_before(struct array *array) {
    MPI_Win_fence(0, array->win);
    for (long step = 1; step <= 60; step++) {
        long seen = step - 1;
        if (rank == step % size) {
            MPI_Put(&step, 1, MPI_LONG, 0, cell_at(array, 0, 3 + step % 2), 1, MPI_LONG,
                    array->win);
            MPI_Get(&seen, 1, MPI_LONG, 0, cell_at(array, 0, 4 - step % 2), 1, MPI_LONG,
                    array->win);
        }
        MPI_Win_fence(0, array->win);
        CHECK_EQUAL(seen, step - 1);
    }
}

/* This races with the update on purpose. */
__attribute__((no_sanitize("thread"))) static void watch(const volatile long *cell, long least) {
    while (*cell < least) usleep(100);
}

/* Rank 0 makes no MPI call until every other rank has been through a whole epoch on it. */
static void a_target_need_not_call_mpi(struct array *array) {
    long one = 1, seen;
    array->cells[6] = 42;
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) watch(&array->cells[5], size - 1);
    for (int visit = 0; rank && visit < 2; visit++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, array->win);
        MPI_Datatype gapped;
        MPI_Type_vector(2, 1, 2, MPI_INT, &gapped);
        MPI_Type_commit(&gapped);
        MPI_Put(&one, 2, MPI_INT, 0, cell_at(array, 0, 7), 1, gapped, array->win);
        MPI_Type_free(&gapped);
        MPI_Get(&seen, 1, MPI_LONG, 0, cell_at(array, 0, 6), 1, MPI_LONG, array->win);
        if (visit)
            MPI_Accumulate(&one, 1, MPI_LONG, 0, cell_at(array, 0, 5), 1, MPI_LONG, MPI_SUM,
                           array->win);
        MPI_Win_unlock(0, array->win);
        CHECK_EQUAL(seen, 42);
    }
}

static void check_all(struct array *array) {
    exclusive_locks_protect_a_read_and_a_write(array);
    readers_that_poll_let_a_writer_in(array);
    a_late_target_is_not_written_early(array);
    each_epoch_sees_the_one_before(array);
    a_target_need_not_call_mpi(array);
}

int main(void) {
    test_start();
    for_each_window(10, MPI_INFO_NULL, check_all);
    return test_finish();
}
