/* The ranks that wait for one thing in shared memory, so that whoever provides it wakes only those.
 * A rank joins and looks again; the provider stores and then wakes. All zeroes is an empty set. */
#pragma once

#include "host/doorbell.h"
#include "host/segment.h"

struct waiters {
    _Alignas(2 * CACHE_LINE) _Atomic uint64_t bits[MAX_LOCAL_RANKS / 64]; /* By local rank. */
    _Alignas(2 * CACHE_LINE) atomic_bool any;
};

/* True if this rank was not among them yet. It stays until they are next woken. */
bool waiters_join(struct waiters *waiters);

/* For a rank that looks again and again anyway while it is awake. */
static inline bool waiters_join_if_sleepy(struct waiters *waiters) {
    return UNLIKELY(doorbell_armings) && waiters_join(waiters);
}

/* Whether this rank has joined any set since the last call. Its next sleep must then be a first
 * one, as after arming. */
bool waiters_joined_lately(void);

void waiters_wake_each(struct waiters *waiters);

static inline void waiters_wake(struct waiters *waiters) {
    atomic_signal_fence(memory_order_seq_cst); /* Enough for the reason given in doorbell.h. */
    if (UNLIKELY(atomic_load_explicit(&waiters->any, memory_order_relaxed)))
        waiters_wake_each(waiters);
}
