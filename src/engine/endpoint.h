/* An endpoint owns all that a message touches: peers, queues, credit, requests and waits. Threads
 * that use different endpoints share no lock and no cache line (engine/lock.h).
 *
 * Each communicator and window belongs to one, the same in all its members. The first has the
 * predefined communicators, other jobs, and every packet that is about the process as a whole. */
#pragma once

#include "base/list.h"
#include "base/object.h"
#include "base/tally.h"

#include <stdatomic.h>

/* Point-to-point messages, with those inside collectives. A send counts when it starts, and a
 * message as received when it or its announcement arrives. */
struct traffic {
    struct tally sent, received;
};

static inline void traffic_add(struct traffic *sum, const struct traffic *more) {
    sum->sent.messages += more->sent.messages;
    sum->sent.bytes += more->sent.bytes;
    sum->received.messages += more->received.messages;
    sum->received.bytes += more->received.bytes;
}

struct peer_table {
    void *tree;
    struct list all;
    struct traffic former; /* With the peers that have been forgotten. */
};

/* What a loop of tests and probes has looked for in vain since its endpoint achieved anything. */
struct vain_test {
    const struct peer *awaited; /* The one peer that all of them depend on, or NULL. */
    const struct object *owner; /* The communicator or window of the last, or NULL for requests. */
    bool owners_differ;
};

/* The atomic fields are written under the endpoint's lock, and read without it. */
struct endpoint {
    _Alignas(2 * CACHE_LINE) int number;
    bool stirred;      /* Something happened that a thread asleep in a wait may care about. */
    bool may_spin;     /* Its threads seem to have processors to themselves. */
    atomic_uint polls; /* By the program's threads; the helper watches it stand still. */
    atomic_uint calls; /* That have taken its lock alone. */
    struct p2p_state *p2p;
    struct peer_table peers;
    struct list tasks; /* Those that are runnable. */
    bool running_tasks;
    bool others_moved; /* When this one's poller last looked after them. */
    void *spare_collective;

    uint64_t achievements; /* Grows whenever a wait ends or a message is matched. */
    /* Grows with each packet posted, send set aside and step that a task gets through. Short
     * messages show in the peers' traffic. While both stand still, it affects no other rank. */
    uint64_t dealings;

    /* wait.c */
    struct list waits;
    atomic_int pollers;
    int followers;
    bool has_standby; /* A follower that needs no rousing to take over the polling. */
    int suspicion;    /* That some other thread wants the processor. */
    struct {
        struct vain_test loop;
        uint64_t count, achievements;
        int64_t turn_began;
    } tests;
    atomic_bool *waiting; /* In the segment, for other ranks to see. */

    /* helper.c */
    atomic_int duties, sleepers;
    atomic_bool flushing;

    /* When a thread of another endpoint last looked. Written by that one. */
    _Alignas(2 * CACHE_LINE) atomic_uint calls_seen;
};

extern INTERNAL struct endpoint endpoints[ENDPOINTS];

/* As bits. It only grows, and only under all their locks. */
extern INTERNAL atomic_uint endpoints_in_use;

#define FIRST_ENDPOINT (&endpoints[0])

#define FOR_EACH_ENDPOINT_IN(each, bits)                         \
    for (struct endpoint *each = endpoint_after(bits, -1); each; \
         each = endpoint_after(bits, each->number))
#define FOR_EACH_ENDPOINT(each) FOR_EACH_ENDPOINT_IN (each, endpoints_in_use)

static inline struct endpoint *endpoint_after(unsigned bits, int number) {
    bits &= ~0U << (number + 1);
    return bits ? &endpoints[__builtin_ctz(bits)] : NULL;
}

static inline unsigned endpoint_bit(const struct endpoint *endpoint) {
    return 1U << endpoint->number;
}

/* A scope is an endpoint's number, ALL_ENDPOINTS or NO_ENDPOINT. Those two give NULL. */
static inline struct endpoint *endpoint_in(int scope) {
    return scope < ENDPOINTS ? &endpoints[scope] : NULL;
}

static inline struct endpoint *endpoint_of(const struct object *object) {
    return endpoint_in(object->endpoint);
}

/* For state that the engine keeps on behalf of them all. */
static inline struct endpoint *endpoint_or_first(struct endpoint *endpoint) {
    return endpoint ? endpoint : FIRST_ENDPOINT;
}
