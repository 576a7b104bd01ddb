/* A host's ranks as a tree: those that share a cache, the caches of a NUMA node, the nodes of a
 * package, and so on. A member's digit at a level says which child of its group there it is in.
 *
 * At each level, the members of a group whose lower digits are equal make a team, with a channel of
 * its own. So a line is watched by one team, and data that goes down the levels enters each group
 * once. Teams that differ in their lower digits work side by side, each on a slice of the data.
 *
 * Reductions keep the order of fold.h whatever the hardware, so they go up a second grid, whose
 * groups are the subtrees of that order that come nearest to the hardware's. */
#pragma once

#include "coll/team.h"

struct grid {
    int levels, members;
    /* Every group of a level has children up to this digit, and only they have teams above it. */
    int ways[GRID_LEVELS];
    struct team teams[GRID_LEVELS]; /* This rank's. Where it has none, the size is 0. */
    int table[];                    /* Digits by level and member, and then the teams' ranks. */
};

static inline int grid_digit(const struct grid *grid, int level, int member) {
    return grid->table[level * grid->members + member];
}

/* False if the host's team can serve as it is. */
bool grid_has_levels(const struct team *host);

/* False when out of memory. Free what it has made in either case. */
bool grid_make(const struct team *host, struct grid **grid, struct grid **fold_grid);
void grid_free(struct grid *grid);
