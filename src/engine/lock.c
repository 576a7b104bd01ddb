#include "engine/lock.h"

#include "engine/state.h"
#include "os/futex.h"
#include "transport/shm/doorbell.h"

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

/* A mutex is not fair, so threads that find it taken line up, and only the first waits on it.
 * Others may pass the line LOCK_OVERTAKES times, which spares a context switch for each call. */
static struct {
    _Atomic uint32_t next_ticket, first_ticket;
    _Atomic uint32_t bells[BELLS]; /* By ticket, so that a step of the line wakes few threads. */
    atomic_int overtakes;          /* Written only with the mutex held. */
} line;

static uint32_t rivals(void) {
    uint32_t first = line.first_ticket;
    return line.next_ticket - first;
}

static uintptr_t this_thread(void) {
    return (uintptr_t)__builtin_thread_pointer();
}

static int depth_now(void) {
    return atomic_load_explicit(&engine_lock.depth, memory_order_acquire);
}

static void own(int depth) {
    atomic_store_explicit(&owner, this_thread(), memory_order_relaxed);
    atomic_store_explicit(&engine_lock.depth, depth, memory_order_relaxed);
}

static bool take_at_once(void) {
    if (line.overtakes >= LOCK_OVERTAKES || pthread_mutex_trylock(&mutex)) return false;
    if (rivals()) line.overtakes++;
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
    if (rivals()) futex_wake_all(next);
}

static void acquire(int depth) {
    if (!take_at_once()) take_in_turn();
    own(depth);
}

static void release(void) {
    if (engine.stirred) doorbell_ring_own();
    engine.stirred = false;
    atomic_store_explicit(&engine_lock.depth, 0, memory_order_relaxed);
    atomic_store_explicit(&owner, 0, memory_order_relaxed);
    pthread_mutex_unlock(&mutex);
}

void lock_enter_threaded(void) {
    if (atomic_load_explicit(&owner, memory_order_relaxed) == this_thread())
        lock_add_depth(1);
    else
        acquire(1);
}

void lock_leave_threaded(void) {
    if (depth_now() > 1)
        lock_add_depth(-1);
    else
        release();
}

void lock_allow_threads(void) {
    if (engine_lock.threaded) return;
    acquire(depth_now());
    engine_lock.threaded = true;
}

int lock_suspend(void) {
    int depth = depth_now();
    if (engine_lock.threaded) release();
    return depth;
}

void lock_resume(int depth) {
    if (!engine_lock.threaded) return;
    /* A poller has nothing to do, and the others have. */
    for (int turn = 0; turn < YIELDS_FOR_RIVALS && rivals(); turn++) sched_yield();
    acquire(depth);
}

void lock_prepare_for_helper(void) {
    /* Without the barrier, the program's thread has to take a real lock. */
    if (!engine_lock.threaded &&
        syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0))
        lock_allow_threads();
}

void lock_wait_for_helper(void) {
    while (atomic_load_explicit(&engine_lock.helper_inside, memory_order_acquire)) sched_yield();
}

bool lock_enter_as_helper(void) {
    if (depth_now()) return false;
    if (engine_lock.threaded) {
        if (!take_at_once()) return false;
        own(1);
        return true;
    }
    /* Dekker's algorithm. The barrier runs a fence on the program's thread, wherever that is. */
    atomic_store(&engine_lock.helper_inside, true);
    syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
    if (!depth_now() && !engine_lock.threaded) return true;
    atomic_store(&engine_lock.helper_inside, false);
    return false;
}

void lock_leave_as_helper(void) {
    if (engine_lock.threaded)
        release();
    else
        atomic_store(&engine_lock.helper_inside, false);
}

bool lock_wanted_by_program(void) {
    return engine_lock.threaded ? rivals() != 0 : depth_now() != 0;
}
