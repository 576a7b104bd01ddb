/* The words of a rank's window that the other ranks on its host read and write. They lie in the
 * owner's arena of the segment, and start as zeroes. */
#pragma once

#include "host/segment.h"
#include "os/thread.h"

#include <assert.h>
#include <sched.h>
#include <stdatomic.h>

enum { CONTROL_EXCLUSIVE = 1 << 30, CONTROL_SPINS = 256 };

struct control {
    /* MPI_Win_lock: a count of sharers, or CONTROL_EXCLUSIVE. Whoever runs may take it, since a
     * queue would stall on every waiter that has no processor. */
    atomic_int lock;
    /* Held for every atomic operation on the window's memory, by whichever process performs it. */
    atomic_bool updating;
    atomic_bool queued;     /* The owner has a lock request by packet, and must hear of releases. */
    atomic_int waiters;     /* Ranks that may sleep until `lock` or `epoch` changes. */
    atomic_int exclusives;  /* Those of them that want the lock to themselves. */
    _Atomic uint32_t epoch; /* How many fences the owner has left, its creation included. */
    /* Origins add the packets that they sent, before a fence's barrier; the owner takes the sum
     * after it. Fences use the two in turn. */
    _Alignas(2 * CACHE_LINE) _Atomic uint64_t expected[2];
    /* At rank 0 of a crowded host: how many ranks have ever come to that barrier. */
    _Alignas(2 * CACHE_LINE) _Atomic uint64_t arrivals;
};

static inline bool control_try_lock(struct control *control, bool exclusive) {
    int seen = 0;
    while (!atomic_compare_exchange_strong(&control->lock, &seen,
                                           exclusive ? CONTROL_EXCLUSIVE : seen + 1))
        if (exclusive || seen == CONTROL_EXCLUSIVE) return false;
    return true;
}

static inline void control_wake_waiters(struct control *control) {
    if (UNLIKELY(atomic_load(&control->waiters))) segment_wake_all();
}

static inline void control_unlock(struct control *control, bool exclusive) {
    assert(control->lock > 0 && exclusive == (control->lock == CONTROL_EXCLUSIVE));
    atomic_fetch_sub(&control->lock, exclusive ? CONTROL_EXCLUSIVE : 1);
    control_wake_waiters(control);
}

/* Packet handlers take this too, so it cannot be an ordinary wait. Nor need it be: the holder does
 * a bounded piece of work and waits for nothing. */
static inline void control_begin_update(struct control *control) {
    for (int spins = 0; atomic_exchange_explicit(&control->updating, true, memory_order_acquire);)
        while (atomic_load_explicit(&control->updating, memory_order_relaxed))
            ++spins < CONTROL_SPINS ? processor_relax() : (void)sched_yield();
}

static inline void control_end_update(struct control *control) {
    assert(control->updating);
    atomic_store_explicit(&control->updating, false, memory_order_release);
}
