/* The table that chooses among algorithms. Each operation has a plain way, and a row here says
 * when an alternative is better. Only what is the same on all ranks may be given to it. */
#pragma once

#include "base/compiler.h"

enum alternative {
    BCAST_SCATTER_RING,
    GATHER_BY_HOST,
    ALLGATHER_BY_HOST,
    ALLGATHER_RING,
    ALLTOALL_BRUCK,
    REDUCE_HALVING,
    REDUCE_SCATTER_DIRECT,
    NODE_REDUCE_SCATTER,
    NODE_REDUCE_SLICES,
    NODE_ALLREDUCE_SLICES,
    CROWDED_ALLREDUCE_SLICES,
};

static inline bool coll_prefers(enum alternative alternative, int ranks, size_t bytes) {
    static const struct {
        int least_ranks;
        size_t least_bytes, most_bytes;
    } table[] = {
        // clang-format off
        /* Alternative              ranks  bytes from, to        The bytes are */
        [BCAST_SCATTER_RING]       = { 4, 256 << 10, SIZE_MAX},  /* the buffer */
        [GATHER_BY_HOST]           = { 2,         0,  2 << 10},  /* one block */
        [ALLGATHER_BY_HOST]        = { 2,         0,  1 << 20},  /* all blocks */
        [ALLGATHER_RING]           = { 2,  64 << 10, SIZE_MAX},  /* all blocks */
        [ALLTOALL_BRUCK]           = { 8,         0,      256},  /* one block */
        [REDUCE_HALVING]           = { 2,  64 << 10, SIZE_MAX},  /* the vector */
        [REDUCE_SCATTER_DIRECT]    = { 2,  16 << 10, SIZE_MAX},  /* the vector */
        [NODE_REDUCE_SCATTER]      = { 2,       256, SIZE_MAX},  /* the vector */
        [NODE_REDUCE_SLICES]       = { 3,   8 << 10, SIZE_MAX},  /* the vector */
        [NODE_ALLREDUCE_SLICES]    = { 3,   2 << 10, SIZE_MAX},  /* the vector */
        [CROWDED_ALLREDUCE_SLICES] = { 3,   8 << 10, SIZE_MAX},  /* the vector */
        // clang-format on
    };
    return ranks >= table[alternative].least_ranks && bytes >= table[alternative].least_bytes &&
           bytes <= table[alternative].most_bytes;
}
