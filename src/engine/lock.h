/* The one lock. A front end holds it for the whole of an MPI call, so core code needs no other.
 * It nests, since callbacks may call MPI. Only waits, file calls and some callbacks let go of it.
 *
 * Below MPI_THREAD_MULTIPLE the program's thread does plain stores and loads, and its rivals pay
 * for both sides. They are the helper thread, and a thread whose call is allowed at any level. */
#pragma once

#include "base/compiler.h"

#include <stdatomic.h>

/* Under MPI_THREAD_MULTIPLE, the longest waiter is passed about this often at most. */
enum { LOCK_OVERTAKES = 256 };

enum { RIVAL_HELPER = 1, RIVAL_THREAD = 2 /* Stays set. */ };

struct engine_lock {
    bool threaded; /* Read it with lock_is_threaded unless you hold the lock. */
    atomic_uchar rivals;
    /* Negative while a wait sleeps. Once the lock is threaded, this is only a hint. */
    atomic_int depth;
    _Atomic uintptr_t resident; /* The last thread to enter before then. */
};

extern INTERNAL struct engine_lock engine_lock;

void lock_enter_threaded(void);
void lock_leave_threaded(void);
void lock_give_way(void);

/* Switches to MPI_THREAD_MULTIPLE for good. Call it with the lock held. */
void lock_allow_threads(void);

/* For the calls that the standard allows in any thread, whatever the others are doing. If this
 * thread was not the last to enter, it switches to MPI_THREAD_MULTIPLE first. */
void engine_enter_from_any_thread(void);

/* Around a callback that may wait for another of the program's threads, which may be calling MPI.
 * Give the second what the first returned. */
bool lock_yield_to_callback(void);
void lock_return_from_callback(bool yielded);

/* Around something long, such as a file system's call: the helper and other threads use the library
 * as if this thread were outside it. Allowed wherever a wait is. */
int lock_step_out(void);
void lock_step_in(int depth);

static ALWAYS_INLINE bool lock_is_threaded(void) {
    return __atomic_load_n(&engine_lock.threaded, __ATOMIC_RELAXED);
}

static ALWAYS_INLINE uintptr_t this_thread(void) {
    return (uintptr_t)__builtin_thread_pointer();
}

static ALWAYS_INLINE void lock_add_depth(int change) {
    int depth = atomic_load_explicit(&engine_lock.depth, memory_order_relaxed);
    atomic_store_explicit(&engine_lock.depth, depth + change, memory_order_release);
}

static ALWAYS_INLINE void engine_enter(void) {
    if (UNLIKELY(lock_is_threaded())) {
        lock_enter_threaded();
        return;
    }
    atomic_store_explicit(&engine_lock.resident, this_thread(), memory_order_relaxed);
    lock_add_depth(1);
    /* A rival's membarrier makes this a full fence. */
    atomic_signal_fence(memory_order_seq_cst);
    if (UNLIKELY(atomic_load_explicit(&engine_lock.rivals, memory_order_acquire))) lock_give_way();
}

static ALWAYS_INLINE void engine_leave(void) {
    if (UNLIKELY(engine_lock.threaded))
        lock_leave_threaded();
    else
        lock_add_depth(-1);
}
