/* Which of some ranks share a host. Hosts are numbered in order of their lowest rank. A rank's
 * place is its position when the ranks are listed host after host. */
#pragma once

#include "base/compiler.h"

struct placement {
    int ranks, hosts;
    int fewest, most; /* Bounds on the ranks that a host has. */
    int in_order;     /* Each rank is in its own place. */
    /* Without a table, rank r is on host (offset + r * stride) / width. */
    int offset, stride, width;
    const int *table; /* Hosts and places by rank, ranks by place, and each host's first place. */
};

/* `offset` is less than `width`, and `stride` is from 1 to `width`. */
struct placement placement_by_rule(int ranks, int offset, int stride, int width);

static inline size_t placement_table_length(int ranks, int hosts) {
    return 3 * (size_t)ranks + (size_t)hosts + 1;
}

/* `table` begins with each rank's host. The result keeps it only if the ranks follow no rule. */
struct placement placement_by_table(int ranks, int hosts, int *table);

static inline int placement_host(const struct placement *placement, int rank) {
    if (placement->table) return placement->table[rank];
    return placement->hosts == 1
               ? 0
               : (placement->offset + rank * placement->stride) / placement->width;
}

static inline int placement_place(const struct placement *placement, int rank) {
    return placement->table ? placement->table[(size_t)placement->ranks + (size_t)rank] : rank;
}

/* By place, if there is a table. */
static inline const int *placement_ranks(const struct placement *placement) {
    return placement->table + 2 * (size_t)placement->ranks;
}

static inline int placement_rank(const struct placement *placement, int place) {
    return placement->table ? placement_ranks(placement)[place] : place;
}

/* A host's first place. For the host past the last, the number of ranks. */
int placement_start(const struct placement *placement, int host);

static inline int placement_size(const struct placement *placement, int host) {
    return placement_start(placement, host + 1) - placement_start(placement, host);
}

/* A rank's number on its host. */
static inline int placement_member(const struct placement *placement, int rank) {
    return placement_place(placement, rank) -
           placement_start(placement, placement_host(placement, rank));
}

/* The member that stands for part `index` of a host of `size` ranks, cut into `parts` even ones. */
static inline int spread_member(int size, int parts, int index) {
    return (int)(((int64_t)index * size + parts - 1) / parts);
}

/* The part that a member is in. */
static inline int spread_part(int size, int parts, int member) {
    return (int)((int64_t)member * parts / size);
}

static inline bool spread_is_first(int size, int parts, int member) {
    return spread_member(size, parts, spread_part(size, parts, member)) == member;
}

static inline int placement_spread(const struct placement *placement, int host, int parts,
                                   int index) {
    return placement_rank(placement,
                          placement_start(placement, host) +
                              spread_member(placement_size(placement, host), parts, index));
}
