/* Threads share one epoch on a window, each with a target datatype of its own. */
/* test: ranks=3 abis=standard settings=rma_budget=16384 */
#include "windows.h"

#include <pthread.h>
#include <unistd.h>

enum { THREADS = 3, ROUNDS = 20, COUNT = 700, CELLS = COUNT * THREADS };

static const struct array *shared;
static long ones[COUNT];

static void *add_with_stride(void *stride) {
    MPI_Datatype spaced;
    MPI_Type_vector(COUNT, 1, *(int *)stride, MPI_LONG, &spaced);
    MPI_Type_commit(&spaced);
    for (int i = 0; i < ROUNDS * size; i++) {
        int target = i % size;
        MPI_Accumulate(ones, COUNT, MPI_LONG, target, cell_at(shared, target, 0), 1, spaced,
                       MPI_SUM, shared->win);
        if (i % 7 == 0) MPI_Win_flush(target, shared->win);
    }
    MPI_Type_free(&spaced);
    return NULL;
}

static void no_thread_loses_an_update(struct array *array) {
    pthread_t threads[THREADS];
    int strides[THREADS] = {1, 2, 3};
    shared = array;
    epoch_begin(array, BY_LOCK_ALL);
    for (int i = 0; i < THREADS; i++)
        CHECK_EQUAL(pthread_create(&threads[i], NULL, add_with_stride, &strides[i]), 0);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    epoch_end(array, BY_LOCK_ALL);
    for (int cell = 0; cell < CELLS; cell++) {
        int hits = 0;
        for (int i = 0; i < THREADS; i++)
            hits += cell % strides[i] == 0 && cell / strides[i] < COUNT;
        CHECK_EQUAL(array->cells[cell], hits * ROUNDS * size);
    }
}

static void *lock_rank_2(void *win) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 2, 0, *(MPI_Win *)win);
    usleep(20000);
    MPI_Win_unlock(2, *(MPI_Win *)win);
    return NULL;
}

/* Rank 2 keeps its own lock until rank 0's main thread has had another. */
static void one_threads_lock_does_not_hold_up_another(void) {
    MPI_Win win;
    pthread_t thread;
    int *cell;
    MPI_Win_allocate(sizeof *cell, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &win);
    if (rank == 2) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 2, 0, win);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        CHECK(!pthread_create(&thread, NULL, lock_rank_2, &win));
        usleep(10000);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
        MPI_Win_unlock(1, win);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 2) MPI_Win_unlock(2, win);
    if (rank == 0) pthread_join(thread, NULL);
    CHECK_EQUAL(MPI_Win_free(&win), MPI_SUCCESS);
}

int main(void) {
    test_start_threads(MPI_THREAD_MULTIPLE);
    for (int i = 0; i < COUNT; i++) ones[i] = 1;
    for_each_window(CELLS, MPI_INFO_NULL, no_thread_loses_an_update);
    if (size > 2) RUN(one_threads_lock_does_not_hold_up_another);
    return test_finish();
}
