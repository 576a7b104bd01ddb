/* Threads share one epoch on a window, each with a target datatype of its own. */
/* test: ranks=3 abis=standard settings=rma_budget=16384 */
#include "windows.h"

#include <pthread.h>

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

int main(void) {
    test_start_threads(MPI_THREAD_MULTIPLE);
    for (int i = 0; i < COUNT; i++) ones[i] = 1;
    for_each_window(CELLS, MPI_INFO_NULL, no_thread_loses_an_update);
    return test_finish();
}
