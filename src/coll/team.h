/* Who takes part in a stage of a collective: a communicator's ranks, seen by host. */
#pragma once

#include "coll/coll.h"
#include "comm/comm.h"
#include "datatype/op.h"

/* Algorithms number a team's members from 0. */
struct team {
    struct context *context;
    const int *ranks; /* Each member's rank in the context, or NULL if that is its number. */
    int size;
    int me;
    /* With `ranks`: one member's place is taken by another rank. */
    int replaced, replacement;
    bool remote;        /* The members are the other group, and `me` counts in this one. */
    bool shares_memory; /* There are several members, and they can use a channel. */
};

static inline int team_rank(const struct team *team, int member) {
    if (!team->ranks) return member;
    return member == team->replaced ? team->replacement : team->ranks[member];
}

/* What a communicator keeps for its collectives, from the first one on. */
struct coll_state {
    struct team all;                    /* In an intercommunicator, the remote group. */
    struct coll_state *local;           /* An intercommunicator's own group. */
    uint32_t made[COLL_PERSISTENT + 1]; /* By form, which gives each its tag. */
    uint32_t started;                   /* Those that are not persistent. */
    struct reducer last_reducer;        /* Whose operation and type cannot be freed. */
    /* Of the one team that shares memory, or NULL. */
    struct channel *channel, *nonblocking_channel;

    /* The rest is set if there are several hosts and some host has several ranks. Hosts are
     * numbered in order of their lowest rank, which is their leader. */
    bool layered;
    bool hosts_in_order; /* Each host has consecutive ranks. */
    struct team host, leaders;
    int *host_of, *member_of; /* By rank: its host, and its number in that host's team. */
    int *by_host;             /* The ranks, host after host. */
    int *host_starts;         /* Where each host begins in `by_host`, and where the last ends. */
};

/* NULL when out of memory. */
struct coll_state *coll_state_make(struct comm *comm);

static inline struct coll_state *coll_state_of(struct comm *comm) {
    return LIKELY(comm->coll) ? comm->coll : coll_state_make(comm);
}

/* A layered collective with a root. The root stands in for its host's leader, to save a hop. */
struct layers {
    const struct team *leaders; /* NULL unless this rank leads its host. */
    int root_host;
    int leader; /* The member of this host's team that leads it. */
};

struct collective;
struct layers layers_around(struct collective *collective, const struct coll_state *state,
                            int root);
