/* Each endpoint has a lock. A call that communicates holds that of its communicator, window or
 * requests. Any other call holds them all, and so has the whole library to itself. Locks nest,
 * since callbacks may call MPI. Only waits, polls, file calls and some callbacks let go of them.
 *
 * Until a second thread calls MPI, none of them is taken. The one thread does plain stores and
 * loads, and counts as holding them all. Its rivals pay for both sides: the helper thread each
 * time, and a second thread once, since from then on the lock is `threaded`. */
#pragma once

#include "engine/endpoint.h"
#include "os/fair_mutex.h"

enum { RIVAL_HELPER = 1, RIVAL_THREAD = 2 /* Stays set. */ };

struct engine_lock {
    atomic_bool threaded;
    bool threads_allowed; /* The program may call MPI from several threads at once. */
    bool divided;         /* It is threaded, several endpoints are in use, or a rank has died. */
    bool always_wide;     /* Every call takes all locks. */
    atomic_uchar rivals;
    atomic_int depth;           /* The one thread's. Negative while its wait sleeps. */
    _Atomic uintptr_t resident; /* That thread. */
    struct {
        _Alignas(2 * CACHE_LINE) struct fair_mutex mutex;
    } endpoints[ENDPOINTS];
};

extern INTERNAL struct engine_lock engine_lock;

void lock_enter_threaded(int scope);
void lock_leave_threaded(void);
void lock_give_way(void);

/* The rest are called with some lock held. */

void lock_allow_threads(void);

/* For callbacks that any thread may run in the middle of anything, and that may call MPI. */
void lock_always_wide(void);

bool lock_holds(const struct endpoint *endpoint);

static inline bool lock_holds_all(void) {
    return lock_holds(NULL);
}

/* Holds all locks until the call ends. Other threads may get in first, as in a wait. */
void lock_widen(void);

/* For the destructor of a communicator or window. False if it will be called again later. */
bool lock_allows_destroying(struct object *object);

/* Around a callback that may wait for another of the program's threads, which may be calling MPI.
 * Give the second what the first returned. */
bool lock_yield_to_callback(void);
void lock_return_from_callback(bool yielded);

/* Around something long, such as a file system's call: the helper and other threads use the library
 * as if this thread were outside it. Allowed wherever a wait is. */
int lock_step_out(void);
void lock_step_in(int depth);

static ALWAYS_INLINE bool lock_is_threaded(void) {
    return atomic_load_explicit(&engine_lock.threaded, memory_order_relaxed);
}

static inline bool lock_expects_threads(void) {
    return engine_lock.threads_allowed || lock_is_threaded();
}

static ALWAYS_INLINE uintptr_t this_thread(void) {
    return (uintptr_t)__builtin_thread_pointer();
}

static ALWAYS_INLINE void lock_add_depth(int change) {
    int depth = atomic_load_explicit(&engine_lock.depth, memory_order_relaxed);
    atomic_store_explicit(&engine_lock.depth, depth + change, memory_order_release);
}

/* If this fails, call lock_enter_threaded. */
static ALWAYS_INLINE bool lock_enter_alone(void) {
    if (UNLIKELY(atomic_load_explicit(&engine_lock.resident, memory_order_relaxed) !=
                 this_thread()))
        return false;
    lock_add_depth(1);
    /* A rival's membarrier makes this a full fence. */
    atomic_signal_fence(memory_order_seq_cst);
    if (UNLIKELY(atomic_load_explicit(&engine_lock.rivals, memory_order_acquire))) lock_give_way();
    return true;
}

static ALWAYS_INLINE void engine_enter(void) {
    if (!lock_enter_alone()) lock_enter_threaded(ALL_ENDPOINTS);
}

static ALWAYS_INLINE void engine_leave(void) {
    if (UNLIKELY(lock_is_threaded()))
        lock_leave_threaded();
    else
        lock_add_depth(-1);
}
