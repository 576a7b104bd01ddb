/* Flow control's state for a peer with which credit has ever run out, in either direction. */
#pragma once

#include "engine/peer.h"
#include "p2p/index.h"

struct flow {
    struct peer *peer;
    struct list all;

    /* As receiver: credit lent from the pool (credit.c). */
    struct {
        struct list borrowers;
        int64_t bytes;
        int64_t needed; /* By the peer's oldest held send. */
        bool recalled;
    } borrowed;

    /* As receiver: reaching messages that the peer holds (fetch.c). */
    struct {
        struct list holders;        /* In the list while the peer holds sends. */
        uint64_t asked_through;     /* A posting number. */
        size_t asks, ask_allowance; /* Since the peer last forgot them. */
        struct index inquiries;
        bool tested; /* Lately, and in vain (diagnose/standstill.c). */
    } fetch;

    /* As sender: sends that wait for credit (held.c). */
    struct {
        struct list flows; /* In the list while any is held. */
        struct list order;
        struct index index;
        struct index interests;
        struct list promising; /* Interests that may fit a held send. */
        struct held *offered;
        struct envelope offered_for;
        struct list bufferable; /* Held sends that would have completed at once with credit. */
        int64_t allowance;      /* Bytes of them that may still be set aside. */
        size_t aside;           /* Bytes that have been. */
        int64_t slowly_from;    /* When OVERFLOW_SLOW next allows some. */
    } held;
};

/* Makes it on first use. */
struct flow *flow_of(struct peer *peer);
