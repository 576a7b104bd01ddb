/* The one lock. A front end holds it for the whole of an MPI call, so core code needs no other.
 * It nests, since callbacks may call MPI. Only a wait lets go of it.
 *
 * Below MPI_THREAD_MULTIPLE the only rival is the helper thread, and that side pays for both: the
 * program's thread does a plain store and a plain load. */
#pragma once

#include "base/compiler.h"

#include <stdatomic.h>

/* Under MPI_THREAD_MULTIPLE, the longest waiter is passed about this often at most. */
enum { LOCK_OVERTAKES = 256 };

struct engine_lock {
    bool threaded;
    atomic_bool helper_inside;
    atomic_int depth; /* Written only by the thread that is inside. */
};

extern INTERNAL struct engine_lock engine_lock;

void lock_enter_threaded(void);
void lock_leave_threaded(void);
void lock_wait_for_helper(void);

/* Switches to MPI_THREAD_MULTIPLE for good. Call it with the lock held. */
void lock_allow_threads(void);

static ALWAYS_INLINE void lock_add_depth(int change) {
    int depth = atomic_load_explicit(&engine_lock.depth, memory_order_relaxed);
    atomic_store_explicit(&engine_lock.depth, depth + change, memory_order_release);
}

static ALWAYS_INLINE void engine_enter(void) {
    if (UNLIKELY(engine_lock.threaded)) {
        lock_enter_threaded();
        return;
    }
    lock_add_depth(1);
    /* The helper's membarrier makes this a full fence. */
    atomic_signal_fence(memory_order_seq_cst);
    if (UNLIKELY(atomic_load_explicit(&engine_lock.helper_inside, memory_order_acquire)))
        lock_wait_for_helper();
}

static ALWAYS_INLINE void engine_leave(void) {
    if (UNLIKELY(engine_lock.threaded))
        lock_leave_threaded();
    else
        lock_add_depth(-1);
}
