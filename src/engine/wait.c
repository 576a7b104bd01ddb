/* The only file in which the program's threads spin, yield or sleep. */
#include "engine/wait.h"

#include "base/settings.h"
#include "engine/request.h"
#include "engine/state.h"
#include "host/contention.h"
#include "host/host.h"
#include "os/futex.h"
#include "os/thread.h"

#include <sched.h>

enum phase { FRESH, SPINNING, YIELDING, ARMED, ASLEEP_ONCE };

enum {
    SPINS_PER_CLOCK = 64,
    /* A wake-up takes 10 to 50 us, which is a few percent of a wait this long. */
    YIELD_TIME = 2 * MILLISECOND,
    /* A yield that takes this long has let another thread run. */
    SLOW_YIELD = 3 * MICROSECOND,
    /* After slow yields, this many quick ones in a row show that the rival has gone. */
    QUICK_YIELDS = 64,
    VAIN_TESTS_PER_YIELD = 1024,
    /* Programs work between tests, so a crowded rank tests for about as long as a switch takes
     * before it yields (HPC Challenge's RandomAccess). */
    TESTING_TURN = 2 * MICROSECOND,
    /* A thread polls this often for its own request before it leaves that to another. */
    ROUNDS_BEFORE_FOLLOWING = 16,
    /* The queries of many held senders can keep a stuck rank from ever sleeping. */
    YIELDS_PER_REST = 256,
};

struct wait_state wait_state;
struct list waits_under_way = LIST_INIT(waits_under_way);

static int suspicion; /* That some other thread wants this processor. */
static int waiting_threads;

void wait_open(void) {
    wait_state.may_spin = !host_is_crowded() && settings.spin_time;
}

/* Threads that wait together count once. */
static void count_waiting(int64_t from, int64_t until) {
    if (from < wait_state.waited_until) from = wait_state.waited_until;
    if (until <= from) return;
    wait_state.waited += until - from;
    wait_state.waited_until = until;
}

static void yield(int64_t before) {
    contention_note_pause(before);
    int depth = lock_suspend();
    sched_yield();
    int64_t after = clock_nanoseconds();
    lock_resume(depth);
    count_waiting(before, after);
    contention_note_return(before, after);
    if (after - before > SLOW_YIELD && after - before < LONG_TURN)
        suspicion = (int)min_size((size_t)suspicion + QUICK_YIELDS / 4, QUICK_YIELDS);
    else if (suspicion)
        suspicion--;
    wait_state.may_spin = suspicion <= QUICK_YIELDS / 2 && !host_is_crowded() && settings.spin_time;
}

static int64_t run_idle_work(const struct vain_test *test) {
    return wait_state.when_idle ? wait_state.when_idle(test) : FOREVER;
}

static void stay_awake(struct wait *wait) {
    if (wait->phase >= ARMED) doorbell_disarm();
    wait->phase = wait_state.may_spin && waiting_threads == 1 ? SPINNING : YIELDING;
    wait->rounds = 0;
    wait->since = 0;
}

static int64_t time_idle(struct wait *wait, int64_t now) {
    if (!wait->since) wait->since = now;
    count_waiting(wait->since, now);
    return now - wait->since;
}

static int64_t rest(const struct wait *wait, int64_t now) {
    struct rest *rest = &wait_state.rest;
    if (rest->achievements != wait_state.achievements || !rest->since) rest->since = now;
    *rest = (struct rest){wait_state.achievements, rest->since, wait->reason, wait->subject,
                          wait->awaited};
    return wait_state.when_resting ? wait_state.when_resting(now) : FOREVER;
}

static void spin(struct wait *wait) {
    if (UNLIKELY(engine_lock.threaded)) {
        int depth = lock_suspend();
        processor_relax();
        lock_resume(depth);
    } else {
        processor_relax();
    }
    if (++wait->rounds % SPINS_PER_CLOCK) return;
    run_idle_work(NULL);
    int64_t now = clock_nanoseconds(), limit = settings.spin_time * MICROSECOND;
    /* The peer may be the one that shares this processor. */
    if (time_idle(wait, now) >= (contention_is_recent(now) ? limit / 16 : limit))
        wait->phase = YIELDING;
}

static void arm(struct wait *wait) {
    wait->ticket = watch_arm();
    wait->phase = ARMED;
}

static void yield_or_arm(struct wait *wait) {
    static unsigned yields;
    wait->rounds++;
    run_idle_work(NULL);
    int64_t now = clock_nanoseconds();
    if (++yields % YIELDS_PER_REST == 0) rest(wait, now);
    if (contention_is_recent(now) || time_idle(wait, now) >= YIELD_TIME)
        arm(wait);
    else
        yield(now);
}

static void sleep_on_doorbell(struct wait *wait) {
    int64_t now = clock_nanoseconds();
    int64_t limit = watch_limit_sleep(run_idle_work(NULL));
    limit = (int64_t)min_size((size_t)limit, (size_t)rest(wait, now));
    if (waiters_joined_lately()) wait->phase = ARMED;
    if (wait->phase == ARMED && limit > DOORBELL_FIRST_SLEEP) limit = DOORBELL_FIRST_SLEEP;
    contention_note_pause(now);
    helper_program_sleeps();
    int depth = lock_suspend();
    bool rung = doorbell_sleep(wait->ticket, limit);
    lock_resume(depth);
    helper_program_wakes();
    count_waiting(now, clock_nanoseconds());
    if (rung)
        stay_awake(wait);
    else if (limit >= DOORBELL_FIRST_SLEEP)
        wait->phase = ASLEEP_ONCE;
}

void wait_step(struct wait *wait) {
    if (wait->phase == FRESH) {
        if (!wait->all.next) list_append(&waits_under_way, &wait->all);
        if (UNLIKELY(engine_lock.threaded)) wait->thread = thread_id();
        waiting_threads++;
        host_set_waiting(true);
        stay_awake(wait);
    }
    if (engine_poll())
        stay_awake(wait);
    else if (wait->phase == SPINNING)
        spin(wait);
    else if (wait->phase == YIELDING)
        yield_or_arm(wait);
    else
        sleep_on_doorbell(wait);
}

/* A thread asleep on a word of its own, until its request completes or it has to poll. */
struct follower {
    struct list queue;
    _Atomic uint32_t roused;
};

static struct list followers = LIST_INIT(followers);

void wait_rouse(struct follower *follower) {
    list_remove(&follower->queue);
    follower->roused = true;
    futex_wake_all(&follower->roused);
}

static void leave_polling(struct wait *wait) {
    if (wait->phase == FRESH) return;
    if (wait->phase >= ARMED) doorbell_disarm();
    wait->phase = FRESH;
    if (--waiting_threads == 0) host_set_waiting(false);
}

void wait_end(struct wait *wait) {
    wait_state.achievements++;
    if (wait->all.next) list_remove(&wait->all);
    leave_polling(wait);
    if (UNLIKELY(!list_empty(&followers)) && !waiting_threads)
        wait_rouse(CONTAINER_OF(followers.next, struct follower, queue));
}

static void follow(struct request *request) {
    struct follower follower = {.roused = false};
    list_append(&followers, &follower.queue);
    request->follower = &follower;
    int depth = lock_suspend();
    while (!follower.roused) futex_wait(&follower.roused, false, FOREVER);
    lock_resume(depth);
    request->follower = NULL;
}

void request_wait_pending(struct request *request) {
    /* What it needs has often arrived already, and then there is no wait to set up. */
    if (engine_poll() && !request_pending(request)) {
        wait_state.achievements++;
        return;
    }
    struct wait wait = wait_begin_for(WAIT_REQUEST, request, request->awaited);
    while (request_pending(request)) {
        if (UNLIKELY(waiting_threads > 1) && wait.rounds >= ROUNDS_BEFORE_FOLLOWING) {
            leave_polling(&wait);
            follow(request);
            wait.rounds = 0;
        } else {
            wait_step(&wait);
        }
    }
    wait_end(&wait);
}

void wait_tested_in_vain(const struct object *owner, const struct peer *awaited) {
    static struct vain_test loop;
    static uint64_t achievements;
    static unsigned tests;
    static int64_t turn_began;
    bool same_loop = achievements == wait_state.achievements && wait_state.vain_tests;
    loop = (struct vain_test){same_loop && awaited != loop.awaited ? NULL : awaited, owner,
                              same_loop && (loop.owners_differ || owner != loop.owner)};
    wait_state.vain_tests++;
    if (!same_loop) tests = 0;
    achievements = wait_state.achievements;
    run_idle_work(&loop);
    if (wait_state.may_spin && ++tests % VAIN_TESTS_PER_YIELD) return;
    int64_t now = clock_nanoseconds();
    if (!same_loop) turn_began = now;
    if (now - turn_began < TESTING_TURN) return;
    yield(now);
    turn_began = clock_nanoseconds();
}
