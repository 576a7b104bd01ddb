#include "engine/lock.h"

#include "engine/state.h"
#include "host/doorbell.h"
#include "os/futex.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { YIELDS_FOR_RIVALS = 8, BELLS = 16 };

struct engine_lock engine_lock;

/* Under MPI_THREAD_MULTIPLE. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uintptr_t owner;
static int nesting; /* The owner's. */

/* A mutex is not fair, so threads that find it taken line up, and only the first waits on it.
 * Others may pass the line LOCK_OVERTAKES times, which spares a context switch for each call. */
static struct {
    _Atomic uint32_t next_ticket, first_ticket;
    _Atomic uint32_t bells[BELLS]; /* By ticket, so that a step of the line wakes few threads. */
    atomic_int overtakes;          /* Written only with the mutex held. */
} line;

static uint32_t in_line(void) {
    uint32_t first = line.first_ticket;
    return line.next_ticket - first;
}

static int depth_now(void) {
    return atomic_load_explicit(&engine_lock.depth, memory_order_acquire);
}

static void set_depth(int depth) {
    atomic_store_explicit(&engine_lock.depth, depth, memory_order_release);
}

/* Whoever first takes the mutex ends the time of plain stores, before its depth shows. */
static void own(int depth) {
    if (!engine_lock.threaded) __atomic_store_n(&engine_lock.threaded, true, __ATOMIC_RELAXED);
    atomic_store_explicit(&owner, this_thread(), memory_order_relaxed);
    set_depth(nesting = depth);
}

static bool take_at_once(void) {
    if (line.overtakes >= LOCK_OVERTAKES || pthread_mutex_trylock(&mutex)) return false;
    if (in_line()) line.overtakes++;
    return true;
}

static void take_in_turn(void) {
    uint32_t ticket = line.next_ticket++;
    _Atomic uint32_t *bell = &line.bells[ticket % BELLS], *next = &line.bells[(ticket + 1) % BELLS];
    for (uint32_t rings = *bell; line.first_ticket != ticket; rings = *bell)
        futex_wait(bell, rings, FOREVER);
    pthread_mutex_lock(&mutex);
    line.overtakes = 0;
    line.first_ticket++;
    ++*next;
    if (in_line()) futex_wake_all(next);
}

static void acquire(int depth) {
    if (!take_at_once()) take_in_turn();
    own(depth);
}

static void release(void) {
    if (engine.stirred) doorbell_ring_own();
    engine.stirred = false;
    set_depth(0);
    atomic_store_explicit(&owner, 0, memory_order_relaxed);
    pthread_mutex_unlock(&mutex);
}

void lock_enter_threaded(void) {
    if (atomic_load_explicit(&owner, memory_order_relaxed) == this_thread())
        nesting++;
    else
        acquire(1);
}

void lock_leave_threaded(void) {
    if (nesting > 1)
        nesting--;
    else
        release();
}

void lock_allow_threads(void) {
    if (!engine_lock.threaded) acquire(depth_now());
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

/* Afterwards the program's thread either shows in the depth, or will take the mutex. Without a
 * barrier, its store is given time to land, as with a doorbell. */
static void demand_mutex(void) {
    struct timespec left = {.tv_nsec = DOORBELL_FIRST_SLEEP};
    if (!announce_rival(RIVAL_THREAD)) TEMP_FAILURE_RETRY(nanosleep(&left, &left));
}

static bool has_rival(int rival) {
    return engine_lock.rivals & rival;
}

static void acquire_when_vacant(int depth) {
    while (!lock_is_threaded() && (depth_now() > 0 || has_rival(RIVAL_HELPER))) sched_yield();
    acquire(depth);
}

/* For a thread that has raised the depth, but not yet touched anything. */
static void enter_again_threaded(int depth) {
    set_depth(0);
    acquire_when_vacant(depth);
}

void engine_enter_from_any_thread(void) {
    uintptr_t last = 0;
    if (lock_is_threaded() ||
        atomic_compare_exchange_strong(&engine_lock.resident, &last, this_thread()) ||
        last == this_thread()) {
        engine_enter();
        return;
    }
    register_for_barriers();
    demand_mutex();
    acquire_when_vacant(1);
}

void lock_give_way(void) {
    while (has_rival(RIVAL_HELPER)) sched_yield();
    bool in_callback = depth_now() > 1 && !lock_is_threaded();
    if (has_rival(RIVAL_THREAD) && !in_callback) enter_again_threaded(1);
}

static int depth_held(void) {
    return engine_lock.threaded ? nesting : depth_now();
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
    if (engine_lock.threaded)
        release();
    else
        set_depth(-depth);
    return depth;
}

void lock_resume(int depth) {
    if (!lock_is_threaded()) {
        set_depth(depth);
        atomic_signal_fence(memory_order_seq_cst);
        if (UNLIKELY(has_rival(RIVAL_THREAD))) enter_again_threaded(depth);
        return;
    }
    /* A poller has nothing to do, and the others have. */
    for (int turn = 0; turn < YIELDS_FOR_RIVALS && in_line(); turn++) sched_yield();
    acquire(depth);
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
    /* Without the barrier, the program's thread has to take a real lock. */
    if (!engine_lock.threaded && !register_for_barriers()) lock_allow_threads();
}

bool lock_enter_as_helper(void) {
    if (depth_now()) return false;
    if (!lock_is_threaded()) {
        bool fenced = announce_rival(RIVAL_HELPER);
        if (fenced && !depth_now() && !lock_is_threaded() && !has_rival(RIVAL_THREAD)) return true;
        engine_lock.rivals &= ~RIVAL_HELPER;
        if (fenced) return false;
        demand_mutex();
    }
    if (depth_now() || !take_at_once()) return false;
    own(1);
    return true;
}

void lock_leave_as_helper(void) {
    if (engine_lock.threaded)
        release();
    else
        engine_lock.rivals &= ~RIVAL_HELPER;
}

bool lock_wanted_by_program(void) {
    return engine_lock.threaded ? in_line() : depth_now() || has_rival(RIVAL_THREAD);
}
