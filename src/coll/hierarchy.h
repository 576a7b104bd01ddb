/* Operations on a communicator that has a grid. Within a host, data goes up or down the grid's
 * levels. Between hosts it goes in lanes, each of which is one rank of every host and carries one
 * section of the vector. So long data has all of a host's cores and adapters at work, and short
 * data, in one lane, takes the fewest messages. */
#pragma once

#include "coll/division.h"
#include "coll/node/grid.h"
#include "coll/plan.h"

/* More slices, or lanes, than any host has ranks for. */
enum { FULL_WIDTH = 1 << 16 };

/* How a vector lies on a host after it has gone up a grid, or before it comes down. */
struct slicing {
    const struct grid *grid;
    int ways[GRID_LEVELS];
    int via; /* At a level with one way, the slice goes by this member's digit. */
    struct division division;
};

/* Into about `width` slices. They go by `root`, a rank of the communicator or EVERY_MEMBER, if that
 * is on this host and has the teams for it, and otherwise by member 0. */
struct slicing slicing_of(struct collective *collective, const struct coll_state *state,
                          const struct grid *grid, struct division vector, int width, int root);

/* Combines the host's operands into the slices, which lie at their places in `vector`. */
void plan_grid_reduce(struct collective *collective, const struct slicing *slicing,
                      struct buffer mine, struct buffer vector);

/* Gives every member all the slices. */
void plan_grid_spread(struct collective *collective, const struct slicing *slicing,
                      struct buffer vector);

/* Scatters the slices from `via`, which has them in `whole`, or gathers them there. */
void plan_grid_rooted(struct collective *collective, const struct coll_state *state,
                      const struct slicing *slicing, enum direction direction, struct buffer whole,
                      struct buffer vector);

struct lanes {
    const struct team *team;  /* NULL if this rank is in none. */
    struct division division; /* Among this host's ranks. */
    int root_host;
};

/* As many as `width`, if every host has the ranks. A root stands in a single lane, to save a hop.
 */
struct lanes lanes_of(struct collective *collective, const struct coll_state *state,
                      struct division vector, int width, int root);

/* The lanes' sections, each cut again among its lane's members. `holder` gives the member that has
 * a part of a section, and `own` is this rank's part of its section, or -1. */
struct division division_across_lanes(struct collective *collective, const struct coll_state *state,
                                      const struct lanes *lanes, int parts, int own,
                                      int (*holder)(int members, int part));

/* How many slices are worth making of a vector. */
int width_for(const struct collective *collective, size_t bytes);

static inline struct division vector_of(const struct collective *collective,
                                        const struct coll_state *state, size_t bytes) {
    struct division vector = division_whole(state, bytes, 0);
    if (collective->reducer.op) vector.unit = collective->reducer.unit;
    return vector;
}

/* Takes each rank's block in to its holders under `spread`, or out from them. If a lane's rank
 * would have many to deal with, they make a stop on their own host, and cross the network together.
 */
void plan_move_blocks(struct collective *collective, const struct coll_state *state,
                      enum direction direction, const struct division *by_rank, struct buffer block,
                      const struct division *spread, struct buffer vector);

/* Passes a vector, in place, from one division to another. */
void plan_redivide(struct collective *collective, const struct coll_state *state,
                   const struct division *from, const struct division *to, struct buffer vector);
