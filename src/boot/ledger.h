/* A rank's account of its traffic and time, as it hands it to `mpirun --report`. */
#pragma once

#include "base/tally.h"

enum ledger_kind { LEDGER_POINT_TO_POINT, LEDGER_COLLECTIVE, LEDGER_ONE_SIDED, LEDGER_KINDS };

/* Neighbouring ranks of a large job share a band, so that no account grows with the job. */
enum { LEDGER_BANDS = 256 };

/* A power of two, so that bands tend to end where hosts do. */
static inline int ledger_band_width(int ranks) {
    int width = 1;
    while ((ranks - 1) / width >= LEDGER_BANDS) width *= 2;
    return width;
}

/* Class 0 has the empty messages, and class n those from 2^(n-1) bytes to just under 2^n. */
enum { LEDGER_SIZE_CLASSES = 64 };

/* The collectives in the order of enum coll_operation, and the algorithms that they may run. */
#define LEDGER_OPERATION_NAMES                                                               \
    "Bcast", "Reduce", "Gather", "Scatter", "Barrier", "Allreduce", "Allgather", "Alltoall", \
        "Reduce_scatter", "Scan", "Neighbourhood"
#define LEDGER_ALGORITHM_NAMES \
    "shared memory", "direct", "tree", "pipeline", "doubling", "halving", "bruck", "ring", "chain"

enum { LEDGER_OPERATIONS = 11 };

enum ledger_algorithm {
    RAN_SHARED_MEMORY,
    RAN_DIRECT,
    RAN_TREE,
    RAN_PIPELINE,
    RAN_DOUBLING,
    RAN_HALVING,
    RAN_BRUCK,
    RAN_RING,
    RAN_CHAIN,
    LEDGER_ALGORITHMS
};

enum { LEDGER_SITES = 2048 }; /* Of a rank. The first stands for all that found no room. */

/* The timeline has the longest calls of each band's first rank: so many in all, and of one. */
enum { LEDGER_SPANS = 65536, LEDGER_SPANS_OF_RANK = 8192 };

/* All times are in nanoseconds. */
struct ledger_span {
    int64_t date, length; /* Dates are all that hosts' clocks have in common. */
    int64_t site, rank, thread;
};

struct ledger_cost {
    int64_t calls, time, waited;
    int64_t together; /* The part of `waited` in collectives of the whole job. */
};

struct ledger_head {
    int64_t elapsed, waited;
    size_t profile_bytes;
    struct tally sizes[LEDGER_KINDS][LEDGER_SIZE_CLASSES];
    uint64_t runs[LEDGER_OPERATIONS][LEDGER_ALGORITHMS]; /* The calls that used each. */
};

/* The profile follows the head, in the fields of wire.h: a count of sites; for each its call, its
 * place, its cost, each band waited for with the time, and -1; and a block of spans. Then come any
 * number of these. */
struct ledger_entry {
    uint16_t kind, band;
    uint32_t fetched; /* The data came from the band to this rank, which read it from a window. */
    struct tally tally;
};

/* Only if `job.keeps_ledger`. */
void boot_hand_in_ledger(const void *ledger, size_t bytes);
