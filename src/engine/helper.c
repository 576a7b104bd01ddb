/* The helper costs the program's calls nothing, because nobody tells it when the program leaves
 * the library. While it has a duty it looks once a tick, and steps in if no poll has been made. */
#include "engine/helper.h"

#include "base/deferred.h"
#include "boot/boot.h"
#include "engine/deaths.h"
#include "engine/state.h"
#include "host/host.h"
#include "os/futex.h"
#include "os/thread.h"
#include "transport/burst.h"

/* A peer that has just been answered often asks again at once. Staying on for that long takes
 * less from the program than being woken again. */
enum { TICK = MILLISECOND, LINGER = 20 * MICROSECOND, TICKS_BEFORE_PARKING = 16 };

/* The kernel adds its slack of 50 us. The first short tick may have seen the program poll. */
enum { SHORT_TICKS_PER_TICK = 100, SHORT_TICKS = 3, TICKS_FOR_A_BURST = 8 };

static struct {
    pthread_t thread;
    atomic_bool started, stopping, parked;
    atomic_int short_ticks;
    _Atomic uint32_t alarm;
    unsigned polls[ENDPOINTS]; /* The program's, at the start of the tick. */
    unsigned armed;            /* Endpoints, as bits. Guarded by the locks. */
} helper;

static bool needs_helper(const struct endpoint *endpoint) {
    return (endpoint->duties || endpoint->flushing) && !endpoint->sleepers;
}

/* True if any endpoint needs the helper. */
static bool begin_tick(void) {
    bool needed = false;
    FOR_EACH_ENDPOINT (endpoint) {
        helper.polls[endpoint->number] = endpoint->polls;
        needed |= needs_helper(endpoint);
    }
    return needed;
}

/* As bits. */
static unsigned neglected(void) {
    unsigned bits = 0;
    FOR_EACH_ENDPOINT (endpoint)
        if (needs_helper(endpoint) && endpoint->polls == helper.polls[endpoint->number])
            bits |= endpoint_bit(endpoint);
    return bits;
}

static void disarm(void) {
    if (helper.armed) doorbell_disarm(helper.armed);
    helper.armed = 0;
}

static bool poll_each(unsigned bits) {
    bool moved = deaths.unread;
    if (moved) deferred_run();
    FOR_EACH_ENDPOINT_IN (endpoint, bits)
        if (transports_poll(endpoint->number, false)) moved = endpoint->stirred = true;
    return moved;
}

/* Polls until nothing has moved for a while, and leaves the doorbells armed. False if the program
 * wants the lock back first. */
static bool poll_until_quiet(unsigned bits, uint32_t *ticket) {
    int64_t quiet_from = 0;
    while (bits && !lock_wanted_by_program() && !helper.stopping) {
        if (poll_each(bits)) {
            disarm();
            quiet_from = clock_nanoseconds() + (host_is_crowded() ? 0 : LINGER);
        } else if (helper.armed) {
            return true;
        } else if (clock_nanoseconds() >= quiet_from) {
            *ticket = watch_arm(__builtin_ctz(bits), helper.armed = bits);
        }
    }
    return false;
}

static void note_flushed(unsigned bits) {
    FOR_EACH_ENDPOINT_IN (endpoint, bits)
        if (!transports_busy(endpoint->number)) endpoint->flushing = false;
}

/* Stands in for the program until it polls again. */
static void serve(void) {
    while (lock_enter_as_helper()) {
        uint32_t ticket = 0;
        int64_t entered = clock_nanoseconds();
        disarm();
        unsigned bits = neglected();
        bool quiet = poll_until_quiet(bits, &ticket);
        note_flushed(endpoints_in_use);
        bool staying = quiet && neglected();
        int64_t limit = staying ? watch_limit_sleep(bits, DOORBELL_FIRST_SLEEP) : 0;
        if (!staying) disarm();
        /* Nobody else is asleep there, and leaving would ring for us. */
        FOR_EACH_ENDPOINT_IN (endpoint, helper.armed) endpoint->stirred = false;
        FOR_EACH_ENDPOINT (endpoint)
            burst_discount(&burst_habits[endpoint->number], clock_nanoseconds() - entered);
        lock_leave_as_helper();
        if (!staying) return;
        doorbell_sleep(__builtin_ctz(bits), ticket, limit);
    }
}

static void *run(void *unused) {
    /* Ranks that share processors share the cost of looking, too. */
    int64_t tick =
        (int64_t)TICK * ((job.local_size + job.host_processors - 1) / job.host_processors);
    for (int idle_ticks = 0, burst_ticks = 0;;) {
        uint32_t alarm = helper.alarm;
        idle_ticks = begin_tick() ? 0 : idle_ticks + 1;
        /* Announcing it a tick ahead makes up for callers' lack of a fence, as with a doorbell. */
        bool parking = helper.parked && idle_ticks;
        if (!parking) helper.parked = idle_ticks > TICKS_BEFORE_PARKING;
        if (helper.stopping) return unused;
        bool hurried = helper.short_ticks && helper.short_ticks--;
        futex_wait(&helper.alarm, alarm,
                   hurried   ? tick / SHORT_TICKS_PER_TICK
                   : parking ? FOREVER
                             : tick);
        if (parking) idle_ticks = 0;
        /* A burst that is still being posted is left to grow for a while. */
        burst_ticks = helper.short_ticks == SHORT_TICKS ? (burst_ticks + 1) % TICKS_FOR_A_BURST : 0;
        if (!burst_ticks && neglected()) serve();
    }
}

static void sound_alarm(void) {
    helper.alarm++;
    futex_wake_all(&helper.alarm);
}

static void call_helper(struct endpoint *endpoint) {
    endpoint->stirred = true;
    if (helper.stopping) return;
    if (!helper.started && !atomic_exchange(&helper.started, true)) {
        lock_prepare_for_helper();
        helper.thread = thread_start("sluice-helper", run, NULL);
    } else if (helper.parked && atomic_exchange(&helper.parked, false)) {
        sound_alarm();
    }
}

/* The lock guards it, so it needs no atomic addition. */
static void add_duties(struct endpoint *endpoint, int change) {
    int duties = atomic_load_explicit(&endpoint->duties, memory_order_relaxed) + change;
    assert(duties >= 0 && lock_holds(endpoint));
    atomic_store_explicit(&endpoint->duties, duties, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
}

void helper_duty_begin(struct endpoint *endpoint) {
    add_duties(endpoint, 1);
    call_helper(endpoint);
}

void helper_duty_end(struct endpoint *endpoint) {
    add_duties(endpoint, -1);
}

void helper_flush_later(int number) {
    struct endpoint *endpoint = &endpoints[number % ENDPOINTS];
    endpoint->stirred = true;
    if (atomic_load_explicit(&endpoint->flushing, memory_order_relaxed)) return;
    endpoint->flushing = true;
    call_helper(endpoint);
}

void helper_flush_soon(int number) {
    helper_flush_later(number);
    if (atomic_load_explicit(&helper.short_ticks, memory_order_relaxed) == SHORT_TICKS ||
        atomic_exchange(&helper.short_ticks, SHORT_TICKS))
        return;
    sound_alarm();
    if (helper.armed) segment_wake(job.local_rank); /* It may be standing in for the program. */
}

void helper_program_sleeps(unsigned bits) {
    FOR_EACH_ENDPOINT_IN (endpoint, bits) endpoint->sleepers++;
    note_flushed(bits);
}

void helper_program_wakes(unsigned bits) {
    FOR_EACH_ENDPOINT_IN (endpoint, bits) {
        endpoint->sleepers--;
        if (needs_helper(endpoint)) call_helper(endpoint);
    }
}

void helper_stop(void) {
    helper.stopping = true;
    if (!helper.started) return;
    sound_alarm();
    segment_wake(job.local_rank);
    pthread_join(helper.thread, NULL);
    disarm();
    helper.started = false;
}
