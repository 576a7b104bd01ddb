/* Random one-sided epochs. Every rank draws all ranks' operations, and applies them to a model. */
#pragma once

#include "mpi/p2p/random_traffic.h"
#include "mpi/rma/windows.h"

enum { OPERATIONS = 16 };

/* A window has a stretch of cells for each operation, so that puts and gets never conflict. Sums
 * all go to the first stretch. */
enum operation_kind { PUT, GET, ADD, FETCH_AND_ADD, OPERATION_KINDS };

struct operation {
    enum operation_kind kind;
    int origin, target, first, count, stride;
    long salt, *data, *fetched;
};

static long first_value(int target, int cell) {
    return 1000003L * target + cell;
}

static void draw_operation(struct operation *operation, int number, int stretch) {
    operation->kind = random_below(&shared, OPERATION_KINDS);
    operation->origin = random_below(&shared, size);
    operation->target = random_below(&shared, size);
    operation->stride = 1 + random_below(&shared, 2);
    operation->count = 1 + random_below(&shared, stretch / operation->stride);
    operation->first = operation->kind < ADD ? (number + 1) * stretch : 0;
    operation->salt = random_below(&shared, 1000);
}

static void start_operation(struct operation *operation, const struct array *array) {
    int count = operation->count, target = operation->target;
    long *data = operation->data = test_allocate(count, sizeof(long));
    long *fetched = operation->fetched = test_allocate(count, sizeof(long));
    for (int i = 0; i < count; i++) data[i] = operation->salt + i;
    MPI_Aint place = cell_at(array, target, operation->first);
    MPI_Datatype type;
    MPI_Type_vector(count, 1, operation->stride, MPI_LONG, &type);
    MPI_Type_commit(&type);
    if (operation->kind == PUT)
        MPI_Put(data, count, MPI_LONG, target, place, 1, type, array->win);
    else if (operation->kind == GET)
        MPI_Get(fetched, count, MPI_LONG, target, place, 1, type, array->win);
    else if (operation->kind == ADD)
        MPI_Accumulate(data, count, MPI_LONG, target, place, 1, type, MPI_SUM, array->win);
    else
        MPI_Get_accumulate(data, count, MPI_LONG, fetched, count, MPI_LONG, target, place, 1, type,
                           MPI_SUM, array->win);
    MPI_Type_free(&type);
}

static void apply_to_model(const struct operation *operation, long *model) {
    for (int i = 0; i < operation->count && operation->kind != GET; i++) {
        long *cell = &model[operation->first + i * operation->stride];
        *cell = (operation->kind == PUT ? 0 : *cell) + operation->salt + i;
    }
}

static void check_fetched(const struct operation *operation) {
    for (int i = 0; i < operation->count; i++) {
        long first = first_value(operation->target, operation->first + i * operation->stride);
        if (operation->kind == GET) CHECK_EQUAL(operation->fetched[i], first);
        if (operation->kind == FETCH_AND_ADD) CHECK(operation->fetched[i] >= first);
    }
    free(operation->data);
    free(operation->fetched);
}

static void random_epoch(const struct array *array, int stretch, void (*meanwhile)(void)) {
    struct operation operations[OPERATIONS];
    int cells = (OPERATIONS + 1) * stretch;
    long *model = test_allocate(cells, sizeof(long));
    for (int i = 0; i < cells; i++) model[i] = array->cells[i] = first_value(rank, i);
    enum epoch_kind epoch = random_below(&shared, EPOCH_KINDS);
    epoch_begin(array, epoch);
    for (int i = 0; i < OPERATIONS; i++) {
        draw_operation(&operations[i], i, stretch);
        if (operations[i].origin == rank) start_operation(&operations[i], array);
        if (operations[i].target == rank) apply_to_model(&operations[i], model);
    }
    meanwhile();
    epoch_end(array, epoch);
    for (int i = 0; i < OPERATIONS; i++)
        if (operations[i].origin == rank) check_fetched(&operations[i]);
    for (int i = 0; i < cells; i++) CHECK_EQUAL(array->cells[i], model[i]);
    free(model);
}

/* Every rank adds to three of one rank's cells: by fetches, by plain sums, and under the lock. */
static void contend(const struct array *array) {
    enum { ROUNDS = 4 };
    int target = random_below(&shared, size);
    long one = 1, old[1], pair[2];
    for (int i = 0; i < 3; i++) array->cells[i] = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Win_lock(MPI_LOCK_SHARED, target, 0, array->win);
        MPI_Fetch_and_op(&one, old, MPI_LONG, target, cell_at(array, target, 0), MPI_SUM,
                         array->win);
        MPI_Get_accumulate((long[]){1, 1}, 2, MPI_LONG, pair, 2, MPI_LONG, target,
                           cell_at(array, target, 0), 2, MPI_LONG, MPI_SUM, array->win);
        if ((rank + round) % 2)
            MPI_Accumulate(&one, 1, MPI_LONG, target, cell_at(array, target, 1), 1, MPI_LONG,
                           MPI_SUM, array->win);
        MPI_Win_unlock(target, array->win);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, array->win);
        MPI_Get(old, 1, MPI_LONG, target, cell_at(array, target, 2), 1, MPI_LONG, array->win);
        MPI_Win_flush(target, array->win);
        old[0]++;
        MPI_Put(old, 1, MPI_LONG, target, cell_at(array, target, 2), 1, MPI_LONG, array->win);
        MPI_Win_unlock(target, array->win);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank != target) return;
    CHECK_EQUAL(array->cells[0], 2 * ROUNDS * size);
    CHECK_EQUAL(array->cells[1], 3 * ROUNDS * size / 2);
    CHECK_EQUAL(array->cells[2], ROUNDS * size);
}

static void random_epochs(int most_bytes, void (*meanwhile)(void)) {
    int stretch = 2 + random_below(&shared, most_bytes / 16 >> random_below(&shared, 3));
    struct array array = array_open(random_below(&shared, SHARED),
                                    (size_t)(OPERATIONS + 1) * stretch, MPI_INFO_NULL);
    for (int left = 1 + random_below(&shared, 2); left; left--)
        random_epoch(&array, stretch, meanwhile);
    if (!random_below(&shared, 2)) contend(&array);
    array_close(&array);
}
