/* The collectives as programs for the model machine, on 64-bit words. */
#pragma once

#include "scale/machine.h"

enum call_kind {
    BARRIER,
    BCAST,
    REDUCE,
    ALLREDUCE,
    REDUCE_SCATTER,
    SCAN,
    GATHER,
    SCATTER,
    ALLGATHER,
    ALLTOALL,
    CALL_KINDS
};

extern const char *const call_names[CALL_KINDS];

static inline bool has_blocks(enum call_kind kind) {
    return kind == REDUCE_SCATTER || kind >= GATHER;
}

/* `words` are those of a block, if the call has one for each rank. A call that is checked moves its
 * data, and ends the process if a result is wrong. */
struct outcome run_call(enum call_kind kind, int words, int root, bool checked);
