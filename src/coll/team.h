/* Who takes part in a stage of a collective: some of a communicator's ranks. */
#pragma once

#include "boot/boot.h"
#include "coll/coll.h"
#include "coll/cost.h"
#include "comm/comm.h"
#include "datatype/op.h"

/* A host is cut by the parts of a seat, and once more if the last are large. */
enum { GRID_LEVELS = SEAT_LEVELS + 2, SHARING_TEAMS = 2 * GRID_LEVELS };

/* Algorithms number a team's members from 0. */
struct team {
    struct context *context;
    const struct costs *costs;
    int size, me;
    const int *ranks; /* Each member's rank in the context, or NULL if those count from `first`. */
    int first;
    /* Or the members are a lane: one rank of each host, so far along its ranks. One host's place
     * may be taken by another rank. */
    const struct placement *hosts;
    int lane, lanes, replaced, replacement;
    bool remote; /* The members are the other group, and `me` counts in this one. */
    /* If there are several members, and they can use shared memory. */
    struct channel *channels[COLL_PERSISTENT];
    int number; /* Among the communicator's teams that can. */
};

static inline bool team_shares_memory(const struct team *team) {
    return team->channels[COLL_BLOCKING];
}

static inline int team_rank(const struct team *team, int member) {
    if (!team->hosts) return team->ranks ? team->ranks[member] : team->first + member;
    return member == team->replaced
               ? team->replacement
               : placement_spread(team->hosts, member, team->lanes, team->lane);
}

/* What a communicator keeps for its collectives, from the first one on. */
struct coll_state {
    struct team all;                    /* In an intercommunicator, the remote group. */
    struct coll_state *local;           /* An intercommunicator's own group. */
    uint32_t made[COLL_PERSISTENT + 1]; /* By form, which gives each its tag. */
    uint32_t started;                   /* Those that are not persistent. */
    struct reducer last_reducer;        /* Whose operation and type cannot be freed. */
    struct placement placement;         /* Without a grid, each rank counts as a host. */
    int *placement_table, host_count;

    /* The rest is set if some host has several ranks, unless they are the whole communicator and
     * make one team. The two grids are often the same. */
    struct grid *grid, *fold_grid;
    struct team host; /* It has no channels: its grids' teams do. */
    int host_number;
};

/* NULL when out of memory. */
struct coll_state *coll_state_make(struct comm *comm);

static inline struct coll_state *coll_state_of(struct comm *comm) {
    return LIKELY(comm->coll) ? comm->coll : coll_state_make(comm);
}

/* Gives a team on one host its channels, if it may have them. False when out of memory. */
bool team_share_memory(struct team *team, int number);
void team_free_channels(struct team *team);
