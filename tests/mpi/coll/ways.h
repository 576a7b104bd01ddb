/* Runs a case in each form of a collective, both by messages and through shared memory. */
#pragma once

#include "mpi/coll/forms.h"

/* More collectives than a communicator runs before it takes shared memory. */
enum { WARM_UP = 20 };

static inline MPI_Comm duplicate(MPI_Comm comm, bool warm) {
    MPI_Comm copy;
    MPI_Comm_dup(comm, &copy);
    for (int index = 0; warm && index < WARM_UP; index++) MPI_Barrier(copy);
    return copy;
}

/* `check` should run only a few collectives, so that a cold communicator stays so. */
static inline void in_every_way(MPI_Comm parent, void (*check)(MPI_Comm comm, int count),
                                const int *counts, int count_count) {
    MPI_Comm warm = duplicate(parent, true);
    for (int index = 0; index < count_count; index++) {
        for (int each = 0; each < FORMS; each++) {
            form = (enum form)each;
            if (form != PERSISTENT) check(warm, counts[index]);
        }
        form = (enum form)((FORMS - 1 + index) % FORMS);
        MPI_Comm cold = duplicate(parent, false);
        check(cold, counts[index]);
        MPI_Comm_free(&cold);
    }
    MPI_Comm_free(&warm);
}

#define IN_EVERY_WAY(parent, check, ...) \
    in_every_way(parent, check, (const int[]){__VA_ARGS__}, LENGTH(((const int[]){__VA_ARGS__})))

/* Arrays of ints, where odd ranks leave a gap after each element, so that types differ. */

enum { UNTOUCHED = -1 };

static inline int spacing(void) {
    return 1 + rank % 2;
}

static inline MPI_Datatype spaced_int(void) {
    MPI_Datatype type;
    MPI_Type_create_resized(MPI_INT, 0, spacing() * (MPI_Aint)sizeof(int), &type);
    MPI_Type_commit(&type);
    return type;
}

static inline int *untouched_ints(int count) {
    size_t length = (size_t)count * (size_t)spacing();
    return memset(test_allocate(length, sizeof(int)), UNTOUCHED, length * sizeof(int));
}

static inline int value_of(int from, int to, int index) {
    return (index * 64 + from) * 64 + to;
}

/* Write and check the block from one rank to another, which is at element `start` of the array. */
static inline void fill_block(int *array, int start, int count, int from, int to) {
    for (int index = 0; index < count; index++)
        array[(size_t)(start + index) * spacing()] = value_of(from, to, index);
}

static inline void check_block(const int *array, int start, int count, int from, int to) {
    for (int index = 0; index < count; index++) {
        const int *element = &array[(size_t)(start + index) * spacing()];
        CHECK_EQUAL(element[0], value_of(from, to, index));
        if (spacing() > 1) CHECK_EQUAL(element[1], UNTOUCHED);
    }
}

enum { RANKS_MAX = 64 };

/* Uneven blocks, some empty, laid out in reverse order. `salt` varies them. Returns the total. */
static inline int uneven_count(int count, int salt) {
    return count * (salt % 3) / 2;
}

static inline int lay_out(int *counts, int *starts, int ranks, int count, int salt) {
    int total = 0;
    for (int peer = ranks - 1; peer >= 0; peer--) {
        counts[peer] = uneven_count(count, peer + salt);
        starts[peer] = total;
        total += counts[peer];
    }
    return total;
}
