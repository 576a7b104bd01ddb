/* Concurrent accumulates with random derived types at both ends, checked against plain sums. */
#pragma once

#include "windows.h"

enum { CELLS = 6000, UPDATES = 12 };

/* A datatype of longs, and the cell that each of its elements lies in. */
struct pattern {
    MPI_Datatype type;
    int cells[CELLS];
};

/* Of exactly blocks * length elements, at most a third of the cells. */
static void random_pattern(uint64_t *seed, int blocks, int length, struct pattern *pattern) {
    int starts[CELLS], shape = random_below(seed, 4),
                       stride = length + random_below(seed, length + 1);
    int first = random_below(seed, CELLS - 2 * blocks * length);
    for (int block = 0, next = first; block < blocks; block++) {
        starts[block] = shape == 0   ? first + block * length
                        : shape == 1 ? first + block * stride
                        : shape == 2 ? first + (blocks - 1 - block) * stride
                                     : next;
        next += length + random_below(seed, length + 1);
        for (int i = 0; i < length; i++) pattern->cells[block * length + i] = starts[block] + i;
    }
    MPI_Datatype inner;
    if (shape < 3)
        MPI_Type_vector(blocks, length,
                        shape == 0   ? length
                        : shape == 1 ? stride
                                     : -stride,
                        MPI_LONG, &inner);
    else
        MPI_Type_create_indexed_block(blocks, length, starts, MPI_LONG, &inner);
    MPI_Aint shift = shape < 3 ? starts[0] * (MPI_Aint)sizeof(long) : 0;
    MPI_Type_create_struct(1, (int[]){1}, &shift, &inner, &pattern->type);
    MPI_Type_commit(&pattern->type);
    MPI_Type_free(&inner);
}

/* Adds what this rank sends each target to `totals`. */
static void update_at_random(struct array *array, uint64_t *seed, const long *data, long *fetched,
                             long *totals) {
    static struct pattern from, to;
    int length = 1 + random_below(seed, 9), target = random_below(seed, size);
    int blocks = 1 + random_below(seed, random_below(seed, 2) ? 4 : CELLS / 3 / length);
    random_pattern(seed, blocks, length, &from);
    random_pattern(seed, blocks, length, &to);
    MPI_Aint start = cell_at(array, target, 0);
    if (random_below(seed, 3))
        MPI_Accumulate(data, 1, from.type, target, start, 1, to.type, MPI_SUM, array->win);
    else
        MPI_Get_accumulate(data, 1, from.type, fetched, 1, from.type, target, start, 1, to.type,
                           MPI_SUM, array->win);
    for (int i = 0; i < blocks * length; i++)
        totals[target * CELLS + to.cells[i]] += data[from.cells[i]];
    /* Single elements race with the bulk updates. */
    MPI_Fetch_and_op(data, fetched + CELLS, MPI_LONG, target, cell_at(array, target, to.cells[0]),
                     MPI_SUM, array->win);
    totals[target * CELLS + to.cells[0]] += data[0];
    MPI_Type_free(&from.type);
    MPI_Type_free(&to.type);
}

static void check_random_updates(struct array *array, enum epoch_kind epoch, int rounds) {
    static long data[CELLS], expected[CELLS], fetched[UPDATES][CELLS + 1];
    uint64_t seed = random_seed() + (uint64_t)(1000 * rank + 10 * (int)array->kind + (int)epoch);
    long *totals = test_allocate((size_t)size * CELLS, sizeof(long));
    for (int i = 0; i < CELLS; i++) data[i] = 1 + random_below(&seed, 1000);
    memset(array->cells, 0, CELLS * sizeof(long));
    for (int round = 0; round < rounds; round++) {
        epoch_begin(array, epoch);
        for (int i = 0; i < UPDATES; i++) update_at_random(array, &seed, data, fetched[i], totals);
        epoch_end(array, epoch);
    }
    MPI_Reduce_scatter_block(totals, expected, CELLS, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    for (int i = 0; i < CELLS; i++) CHECK_EQUAL(array->cells[i], expected[i]);
    free(totals);
}

static void totals_are_exact_in_every_epoch(struct array *array) {
    for (int epoch = 0; epoch < EPOCH_KINDS; epoch++) check_random_updates(array, epoch, 3);
}

static inline int run_random_updates(void) {
    test_start();
    for_each_window(CELLS, MPI_INFO_NULL, totals_are_exact_in_every_epoch);
    return test_finish();
}
