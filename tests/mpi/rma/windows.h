/* Every kind of window and of epoch behind one interface, so that each test runs on all of them. */
#pragma once

#include "mpi/check.h"

enum window_kind { ON_HEAP, ON_ALLOC_MEM, ALLOCATED, DYNAMIC, SHARED, WINDOW_KINDS };
enum epoch_kind { BY_FENCE, BY_GROUPS, BY_LOCKS, BY_LOCK_ALL, EPOCH_KINDS };

/* An array of longs on every rank, zeroed. Ranks use different displacement units. */
struct array {
    MPI_Win win;
    enum window_kind kind;
    long *cells;
    MPI_Aint *addresses; /* Of each rank's cells. */
};

static inline int unit_of(int target) {
    return target % 2 ? 1 : (int)sizeof(long);
}

static inline MPI_Aint cell_at(const struct array *array, int target, long cell) {
    MPI_Aint offset = cell * (MPI_Aint)sizeof(long);
    return array->kind == DYNAMIC ? array->addresses[target] + offset : offset / unit_of(target);
}

static inline bool on_one_host(void) {
    MPI_Comm host;
    int members;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_size(host, &members);
    MPI_Comm_free(&host);
    return members == size;
}

static inline struct array array_open(enum window_kind kind, size_t cells, MPI_Info info) {
    struct array array = {.kind = kind, .addresses = test_allocate((size_t)size, sizeof(MPI_Aint))};
    MPI_Aint bytes = (MPI_Aint)(cells * sizeof(long)), address;
    if (kind == ON_HEAP || kind == DYNAMIC) array.cells = test_allocate(cells, sizeof(long));
    if (kind == ON_ALLOC_MEM) { /* Long enough to be shareable, and not at the start of a page. */
        MPI_Alloc_mem(bytes + (1 << 16), MPI_INFO_NULL, &array.cells);
        array.cells += 3;
    }
    if (kind == ALLOCATED) {
        MPI_Win_allocate(bytes, unit_of(rank), info, MPI_COMM_WORLD, &array.cells, &array.win);
    } else if (kind == SHARED) {
        MPI_Win_allocate_shared(bytes, unit_of(rank), info, MPI_COMM_WORLD, &array.cells,
                                &array.win);
    } else if (kind == DYNAMIC) {
        MPI_Win_create_dynamic(info, MPI_COMM_WORLD, &array.win);
        MPI_Win_attach(array.win, array.cells, bytes);
    } else {
        MPI_Win_create(array.cells, bytes, unit_of(rank), info, MPI_COMM_WORLD, &array.win);
    }
    memset(array.cells, 0, (size_t)bytes);
    MPI_Get_address(array.cells, &address);
    MPI_Allgather(&address, 1, MPI_AINT, array.addresses, 1, MPI_AINT, MPI_COMM_WORLD);
    return array;
}

static inline void array_close(struct array *array) {
    CHECK_EQUAL(MPI_Win_free(&array->win), MPI_SUCCESS);
    if (array->kind == ON_HEAP || array->kind == DYNAMIC) free(array->cells);
    if (array->kind == ON_ALLOC_MEM) MPI_Free_mem(array->cells - 3);
    free(array->addresses);
}

static inline void for_each_window(size_t cells, MPI_Info info, void (*test)(struct array *)) {
    int kinds = on_one_host() ? WINDOW_KINDS : SHARED;
    for (int kind = 0; kind < kinds; kind++) {
        struct array array = array_open(kind, cells, info);
        test(&array);
        array_close(&array);
    }
}

/* Between these two, every rank may access every rank. Outside them, only its own cells. */
static inline void epoch_begin(const struct array *array, enum epoch_kind kind) {
    if (kind == BY_FENCE) {
        MPI_Win_fence(MPI_MODE_NOPRECEDE, array->win);
    } else if (kind == BY_GROUPS) {
        MPI_Group all;
        MPI_Win_get_group(array->win, &all);
        MPI_Win_post(all, 0, array->win);
        MPI_Win_start(all, 0, array->win);
        MPI_Group_free(&all);
    } else {
        MPI_Barrier(MPI_COMM_WORLD);
        if (kind == BY_LOCK_ALL) MPI_Win_lock_all(0, array->win);
        for (int target = 0; target < size && kind == BY_LOCKS; target++)
            MPI_Win_lock(MPI_LOCK_SHARED, target, 0, array->win);
    }
}

/* Returns the first error. */
static inline int epoch_end(const struct array *array, enum epoch_kind kind) {
    if (kind == BY_FENCE) return MPI_Win_fence(MPI_MODE_NOSUCCEED, array->win);
    int error = MPI_SUCCESS;
    if (kind == BY_GROUPS) error = MPI_Win_complete(array->win);
    if (kind == BY_LOCK_ALL) error = MPI_Win_unlock_all(array->win);
    for (int target = 0; target < size && kind == BY_LOCKS; target++) {
        int outcome = MPI_Win_unlock(target, array->win);
        if (!error) error = outcome;
    }
    kind == BY_GROUPS ? MPI_Win_wait(array->win) : MPI_Barrier(MPI_COMM_WORLD);
    return error;
}
