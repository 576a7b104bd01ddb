/* A space in which messages match: all that point-to-point knows of a communicator. */
#pragma once

#include "base/object.h"
#include "engine/roster.h"

struct context {
    uint64_t id;                 /* The same in all members, and in no other context of theirs. */
    int rank;                    /* What this process's messages carry as their source. */
    bool is_collective;          /* Its messages are parts of collectives. */
    bool revoked;                /* See p2p/revoked.h. */
    const struct roster *roster; /* Whom destinations and sources name. */
    struct object *owner;        /* Keeps the context alive for requests. Never NULL. */
    struct bsend_buffer *bsend;  /* The communicator's own attached buffer, if it has one. */
    struct bsend_buffer **session_bsend; /* Where its session keeps one, or NULL. */
};
