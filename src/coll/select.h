/* The table that chooses among algorithms. Each operation has a plain way, and a row here says
 * when an alternative is better. Only what is the same on all ranks may be given to it. */
#pragma once

#include "base/compiler.h"

struct alternative {
    int least_ranks;
    size_t least_bytes, most_bytes;
};

// clang-format off
static const struct alternative
/*  Alternative               ranks  bytes from, to        The bytes are */
    BCAST_SCATTER_RING       = { 4, 256 << 10, SIZE_MAX},  /* the buffer */
    GATHER_BY_HOST           = { 2,         0,  2 << 10},  /* one block */
    ALLGATHER_BY_HOST        = { 2,         0,  1 << 20},  /* all blocks */
    ALLGATHER_RING           = { 2,  64 << 10, SIZE_MAX},  /* all blocks */
    ALLTOALL_BRUCK           = { 8,         0,      256},  /* one block */
    REDUCE_HALVING           = { 2,  64 << 10, SIZE_MAX},  /* the vector */
    REDUCE_SCATTER_DIRECT    = { 2,  16 << 10, SIZE_MAX},  /* the vector */
    NODE_REDUCE_SLICES       = { 3,   8 << 10, SIZE_MAX},  /* the vector */
    NODE_ALLREDUCE_SLICES    = { 3,   2 << 10, SIZE_MAX},  /* the vector */
    CROWDED_ALLREDUCE_SLICES = { 3,   8 << 10, SIZE_MAX};  /* the vector */
// clang-format on

static inline bool coll_prefers(struct alternative row, int ranks, size_t bytes) {
    return ranks >= row.least_ranks && bytes >= row.least_bytes && bytes <= row.most_bytes;
}
