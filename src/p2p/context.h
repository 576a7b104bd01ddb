/* A space in which messages match: all that point-to-point knows of a communicator. */
#pragma once

#include "engine/roster.h"

struct context {
    uint64_t id;           /* The same in all members, and in no other context of theirs. */
    int rank;              /* What this process's messages carry as their source. */
    bool is_collective;    /* Its messages are parts of collectives. */
    uint16_t revoked;      /* The error that ends all in it, or 0. See p2p/revoked.h. */
    struct peer **peers;   /* The roster's, at the endpoint. */
    struct p2p_state *p2p; /* The endpoint's. */
    struct endpoint *endpoint;
    struct roster *roster;      /* Whom destinations and sources name. */
    struct object *owner;       /* Keeps the context alive for requests. Never NULL. */
    struct bsend_buffer *bsend; /* The communicator's own attached buffer, if it has one. */
    struct bsend_buffer **session_bsend; /* Where its session keeps one, or NULL. */
};

/* Before its first message, under all locks. Its owner moves to that endpoint too. */
void context_bind(struct context *context, int number);

struct peer *context_first_use(const struct context *context, int rank);

static inline struct peer *context_peer(const struct context *context, int rank) {
    struct peer *peer = context->peers[rank];
    return LIKELY(peer) ? peer : context_first_use(context, rank);
}
