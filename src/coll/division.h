/* A vector cut into consecutive parts, each of which one rank holds. An operation on a large
 * machine passes its data from one division to the next: among a host's ranks, among lanes, and so
 * on. */
#pragma once

#include "coll/collective.h"

struct division {
    size_t bytes, unit; /* Parts are whole units. */
    /* The vector is cut evenly into `sections`, and each of those into `per_section` parts. */
    int sections, per_section;
    const size_t *starts; /* Or these say where each part begins, and the last ends. */
    int own;              /* The part that this rank holds, or -1. */
    int (*holder)(const struct division *division, int part); /* Gives its rank. */
    const void *context;
    int number; /* These two are for `holder`. */
};

/* For the part past the last, the vector's length. */
size_t division_start(const struct division *division, int part);

/* Of `count` parts. A buffer with a datatype can only be taken whole. */
struct buffer division_slice(const struct division *division, struct buffer vector, int part,
                             int count);

/* All of it at one rank. */
struct division division_whole(const struct coll_state *state, size_t bytes, int rank);

/* Each rank's block is its part. They are contiguous bytes, or their sizes alone count. */
struct division division_by_rank(struct collective *collective, const struct coll_state *state,
                                 const struct blocks *blocks);

/* Sends what `from` has this rank hold, which is `held`, to its holders under `to`, and receives
 * into `room` what that has it hold. */
void plan_move(struct collective *collective, const struct coll_state *state,
               const struct division *from, struct buffer held, const struct division *to,
               struct buffer room);

static inline struct buffer division_own(const struct division *division, struct buffer vector) {
    return division->own < 0 ? (struct buffer){0}
                             : division_slice(division, vector, division->own, 1);
}
