/* An operation whose result shows the order of its operands: composing maps x -> a * x + b. */
#pragma once

#include "mpi/coll/ways.h"

enum { GAP = 77 };

struct map {
    unsigned factor, gap, term;
};

static MPI_Datatype map_type;
static MPI_Op compose_op;

static inline struct map compose(struct map first, struct map second) {
    return (struct map){first.factor * second.factor, second.gap,
                        first.term * second.factor + second.term};
}

// NOLINTNEXTLINE(readability-non-const-parameter): the standard gives this signature.
static inline void compose_all(void *in, void *inout, int *count, MPI_Datatype *type) {
    CHECK(*type == map_type);
    struct map *left = in, *right = inout;
    for (int index = 0; index < *count; index++) {
        struct map both =
            compose(left[index], (struct map){right[index].factor, 0, right[index].term});
        right[index].factor = both.factor;
        right[index].term = both.term;
    }
}

static inline void maps_open(void) {
    MPI_Type_vector(2, 1, 2, MPI_UNSIGNED, &map_type);
    MPI_Type_commit(&map_type);
    MPI_Op_create(compose_all, 0, &compose_op);
}

static inline void maps_close(void) {
    MPI_Op_free(&compose_op);
    MPI_Type_free(&map_type);
}

static inline struct map map_of(int owner, int index) {
    return (struct map){2U * (unsigned)(owner + index) + 3, GAP, (unsigned)(owner * 7 + index)};
}

static inline struct map *maps_of(int owner, int count) {
    struct map *maps = test_allocate((size_t)count, sizeof *maps);
    for (int index = 0; index < count; index++) maps[index] = map_of(owner, index);
    return maps;
}

/* That these are elements from `start` of the composition of ranks `first` to `end` - 1. */
static inline void check_maps(const struct map *maps, int start, int count, int first, int end) {
    for (int index = 0; index < count; index++) {
        struct map expected = map_of(first, start + index);
        for (int owner = first + 1; owner < end; owner++)
            expected = compose(expected, map_of(owner, start + index));
        CHECK(memcmp(&maps[index], &expected, sizeof expected) == 0);
    }
}
