#include "engine/lock.h"

#include "base/deferred.h"
#include "engine/state.h"
#include "host/doorbell.h"

#include <assert.h>
#include <errno.h>
#include <linux/membarrier.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { YIELDS_FOR_RIVALS = 8, NO_RESIDENT = 1 };

struct engine_lock engine_lock;

/* Once the lock is threaded. */
static _Thread_local struct { int scope, depth; } held;

static struct fair_mutex *mutex_of(int number) {
    return &engine_lock.endpoints[number].mutex;
}

static unsigned bits_of(int scope) {
    return scope < ENDPOINTS ? 1U << scope : scope == ALL_ENDPOINTS ? endpoints_in_use : 0;
}

static void unlock(unsigned bits) {
    for (; bits; bits &= bits - 1) {
        struct endpoint *endpoint = &endpoints[__builtin_ctz(bits)];
        if (endpoint->stirred) doorbell_ring_own(endpoint->number);
        endpoint->stirred = false;
        fair_mutex_unlock(mutex_of(__builtin_ctz(bits)));
    }
}

/* In the order of their numbers. The first one's lock keeps others from coming into use. */
static void lock_all(void) {
    fair_mutex_lock(mutex_of(0));
    for (unsigned bits = endpoints_in_use & ~1U; bits; bits &= bits - 1)
        fair_mutex_lock(mutex_of(__builtin_ctz(bits)));
}

static void lock(int scope) {
    held.scope = scope;
    if (scope < ENDPOINTS) {
        fair_mutex_lock(mutex_of(scope));
        if (UNLIKELY(engine_lock.always_wide)) lock_widen();
    } else if (scope == ALL_ENDPOINTS) {
        lock_all();
    }
}

static int depth_now(void) {
    return atomic_load_explicit(&engine_lock.depth, memory_order_acquire);
}

static void set_depth(int depth) {
    atomic_store_explicit(&engine_lock.depth, depth, memory_order_release);
}

/* Whoever first takes the mutexes ends the time of plain stores. */
static void become_threaded(int depth) {
    held.scope = ALL_ENDPOINTS;
    held.depth = depth;
    if (lock_is_threaded()) return;
    deferred_work.needed = engine_lock.divided = true;
    engine_lock.resident = NO_RESIDENT;
    engine_lock.threaded = true;
    set_depth(0);
}

static bool register_for_barriers(void) {
    return !syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
}

/* Dekker's algorithm. The barrier runs a fence on the program's thread, wherever that is. False if
 * it is refused, which a seccomp filter may start to do at any time. */
static bool announce_rival(int rival) {
    engine_lock.rivals |= rival;
    return !syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
}

/* Afterwards the program's thread either shows in the depth, or will take the mutexes. Without a
 * barrier, its store is given time to land, as with a doorbell. */
static void demand_mutexes(void) {
    struct timespec left = {.tv_nsec = DOORBELL_FIRST_SLEEP};
    if (!announce_rival(RIVAL_THREAD)) TEMP_FAILURE_RETRY(nanosleep(&left, &left));
}

static bool has_rival(int rival) {
    return engine_lock.rivals & rival;
}

static void enter_when_vacant(int depth) {
    while (!lock_is_threaded() && (depth_now() > 0 || has_rival(RIVAL_HELPER))) sched_yield();
    lock_all();
    become_threaded(depth);
}

/* For a thread that has raised the depth, but not yet touched anything. */
static void enter_again_threaded(int depth) {
    set_depth(0);
    enter_when_vacant(depth);
}

static NOINLINE void enter_as_newcomer(void) {
    uintptr_t nobody = 0;
    if (atomic_compare_exchange_strong(&engine_lock.resident, &nobody, this_thread())) {
        engine_enter();
        return;
    }
    register_for_barriers();
    demand_mutexes();
    enter_when_vacant(1);
}

static void begin_call(int scope) {
    lock(scope);
    if (scope < ENDPOINTS)
        atomic_store_explicit(&endpoints[scope].calls, endpoints[scope].calls + 1,
                              memory_order_relaxed);
}

void lock_enter_threaded(int scope) {
    if (UNLIKELY(!atomic_load_explicit(&engine_lock.threaded, memory_order_acquire)))
        enter_as_newcomer();
    else if (!held.depth++)
        begin_call(scope);
    else if (scope != held.scope && scope != NO_ENDPOINT)
        lock_widen();
}

void lock_leave_threaded(void) {
    assert(held.depth > 0);
    if (held.depth == 1 && held.scope == ALL_ENDPOINTS) deferred_run();
    if (!--held.depth) unlock(bits_of(held.scope));
}

void lock_give_way(void) {
    while (has_rival(RIVAL_HELPER)) sched_yield();
    bool in_callback = depth_now() > 1 && !lock_is_threaded();
    if (has_rival(RIVAL_THREAD) && !in_callback) enter_again_threaded(1);
}

bool lock_holds(const struct endpoint *endpoint) {
    return !lock_is_threaded() || held.scope == ALL_ENDPOINTS ||
           (endpoint && held.scope == endpoint->number);
}

void lock_widen(void) {
    if (lock_holds_all()) return;
    unlock(bits_of(held.scope));
    lock(ALL_ENDPOINTS);
}

void lock_narrow(const struct endpoint *endpoint) {
    if (!lock_is_threaded() || engine_lock.always_wide || held.scope == endpoint->number) return;
    bool has_it = held.scope == ALL_ENDPOINTS;
    unlock(bits_of(held.scope) & ~endpoint_bit(endpoint));
    if (has_it)
        held.scope = endpoint->number;
    else
        lock(endpoint->number);
}

bool lock_try_instead(const struct endpoint *endpoint) {
    if (lock_holds(endpoint)) return true;
    if (!fair_mutex_try(mutex_of(endpoint->number))) return false;
    unlock(bits_of(held.scope));
    held.scope = endpoint->number;
    return true;
}

void lock_add_endpoint(const struct endpoint *endpoint) {
    assert(lock_holds_all());
    if (lock_is_threaded()) fair_mutex_try(mutex_of(endpoint->number));
    endpoints_in_use |= endpoint_bit(endpoint);
    engine_lock.divided = true;
}

bool lock_allows_destroying(struct object *object) {
    if (lock_holds_all()) return true;
    object_destroy_later(object);
    return false;
}

/* Registering takes milliseconds once there are several threads. */
void lock_allow_threads(void) {
    if (!engine_lock.threads_allowed) register_for_barriers();
    engine_lock.threads_allowed = true;
}

static void make_threaded(void) {
    if (lock_is_threaded()) return;
    lock_all();
    become_threaded(depth_now());
}

void lock_always_wide(void) {
    make_threaded();
    engine_lock.always_wide = true;
}

static int depth_held(void) {
    return lock_is_threaded() ? held.depth : depth_now();
}

int lock_step_out(void) {
    int depth = depth_held();
    for (int level = 0; level < depth; level++) engine_leave();
    return depth;
}

void lock_step_in(int depth) {
    while (depth--) engine_enter();
}

int lock_suspend(void) {
    int depth = depth_held();
    if (lock_is_threaded())
        unlock(bits_of(held.scope));
    else
        set_depth(-depth);
    return depth;
}

void lock_resume(int depth) {
    if (!held.depth) {
        set_depth(depth);
        atomic_signal_fence(memory_order_seq_cst);
        if (UNLIKELY(has_rival(RIVAL_THREAD))) enter_again_threaded(depth);
        return;
    }
    /* A poller has nothing to do, and the others have. */
    const struct fair_mutex *mutex = mutex_of(held.scope < ENDPOINTS ? held.scope : 0);
    for (int turn = 0; turn < YIELDS_FOR_RIVALS && fair_mutex_has_line(mutex); turn++)
        sched_yield();
    lock(held.scope);
}

/* A nested call may be in the middle of anything. */
bool lock_yield_to_callback(void) {
    if (depth_held() != 1) return false;
    engine_leave();
    return true;
}

void lock_return_from_callback(bool yielded) {
    if (yielded) engine_enter();
}

void lock_prepare_for_helper(void) {
    /* Without the barrier, the program's thread has to take real locks. */
    if (!lock_is_threaded() && !register_for_barriers()) make_threaded();
}

static bool try_all(void) {
    unsigned taken = 0;
    for (unsigned rest = 1; rest; rest = endpoints_in_use & ~taken) {
        if (!fair_mutex_try(mutex_of(__builtin_ctz(rest)))) {
            unlock(taken);
            return false;
        }
        taken |= rest & -rest;
    }
    return true;
}

bool lock_enter_as_helper(void) {
    if (!lock_is_threaded()) {
        if (depth_now()) return false;
        bool fenced = announce_rival(RIVAL_HELPER);
        if (fenced && !depth_now() && !lock_is_threaded() && !has_rival(RIVAL_THREAD)) return true;
        engine_lock.rivals &= ~RIVAL_HELPER;
        if (fenced) return false;
        demand_mutexes();
        if (depth_now()) return false;
    }
    if (!try_all()) return false;
    become_threaded(1);
    return true;
}

void lock_leave_as_helper(void) {
    if (lock_is_threaded())
        lock_leave_threaded();
    else
        engine_lock.rivals &= ~RIVAL_HELPER;
}

bool lock_wanted_by_program(void) {
    if (!lock_is_threaded()) return depth_now() || has_rival(RIVAL_THREAD);
    for (int number = 0; number < ENDPOINTS; number++)
        if (fair_mutex_has_line(mutex_of(number))) return true;
    return false;
}
