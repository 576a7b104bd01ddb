/* The helper costs the program's calls nothing, because nobody tells it when the program leaves
 * the library. While it has a duty it looks once a tick, and steps in if no poll has been made. */
#include "engine/helper.h"

#include "boot/boot.h"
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
    bool started;
    atomic_bool stopping, flushing, parked;
    atomic_int duties, program_sleepers, short_ticks;
    _Atomic uint32_t alarm;
    bool armed; /* Guarded by the lock. */
} helper;

static bool needed(void) {
    return (helper.duties || helper.flushing) && !helper.program_sleepers;
}

static unsigned program_polls(void) {
    return atomic_load_explicit(&engine.polls, memory_order_relaxed);
}

static void disarm(void) {
    if (helper.armed) doorbell_disarm();
    helper.armed = false;
}

/* Polls until nothing has moved for a while, and leaves the doorbell armed. False if the program
 * wants the lock back first. */
static bool poll_until_quiet(uint32_t *ticket) {
    int64_t quiet_from = 0;
    while (!lock_wanted_by_program() && !helper.stopping) {
        if (transports_poll()) {
            disarm();
            engine.stirred = true;
            quiet_from = clock_nanoseconds() + (host_is_crowded() ? 0 : LINGER);
        } else if (helper.armed) {
            return true;
        } else if (clock_nanoseconds() >= quiet_from) {
            *ticket = watch_arm();
            helper.armed = true;
        }
    }
    return false;
}

/* Stands in for the program until it polls again. */
static void serve(unsigned polls) {
    while (lock_enter_as_helper()) {
        uint32_t ticket = 0;
        int64_t entered = clock_nanoseconds();
        disarm();
        bool quiet = needed() && program_polls() == polls && poll_until_quiet(&ticket);
        if (!transports_busy()) helper.flushing = false;
        bool staying = quiet && needed();
        int64_t limit = staying ? watch_limit_sleep(DOORBELL_FIRST_SLEEP) : 0;
        if (!staying) disarm();
        engine.stirred &= !staying; /* Nobody else is asleep, and leaving would ring for us. */
        burst_discount(clock_nanoseconds() - entered);
        lock_leave_as_helper();
        if (!staying) return;
        doorbell_sleep(ticket, limit);
    }
}

static void *run(void *unused) {
    /* Ranks that share processors share the cost of looking, too. */
    int64_t tick =
        (int64_t)TICK * ((job.local_size + job.host_processors - 1) / job.host_processors);
    for (int idle_ticks = 0, burst_ticks = 0;;) {
        uint32_t alarm = helper.alarm;
        unsigned polls = program_polls();
        idle_ticks = needed() ? 0 : idle_ticks + 1;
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
        if (!burst_ticks && needed() && program_polls() == polls) serve(polls);
    }
}

static void sound_alarm(void) {
    helper.alarm++;
    futex_wake_all(&helper.alarm);
}

static void call_helper(void) {
    engine.stirred = true;
    if (helper.stopping) return;
    if (!helper.started) {
        lock_prepare_for_helper();
        helper.thread = thread_start("sluice-helper", run);
        helper.started = true;
    } else if (helper.parked && atomic_exchange(&helper.parked, false)) {
        sound_alarm();
    }
}

/* The lock guards it, so it needs no atomic addition. */
static void add_duties(int change) {
    int duties = atomic_load_explicit(&helper.duties, memory_order_relaxed);
    atomic_store_explicit(&helper.duties, duties + change, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
}

void helper_duty_begin(void) {
    add_duties(1);
    call_helper();
}

void helper_duty_end(void) {
    add_duties(-1);
}

void helper_flush_later(void) {
    engine.stirred = true;
    if (atomic_load_explicit(&helper.flushing, memory_order_relaxed)) return;
    helper.flushing = true;
    call_helper();
}

void helper_flush_soon(void) {
    helper_flush_later();
    if (atomic_load_explicit(&helper.short_ticks, memory_order_relaxed) == SHORT_TICKS ||
        atomic_exchange(&helper.short_ticks, SHORT_TICKS))
        return;
    sound_alarm();
    if (helper.armed) doorbell_ring_own(); /* It may be standing in for the program. */
}

void helper_program_sleeps(void) {
    helper.program_sleepers++;
    if (!transports_busy()) helper.flushing = false;
}

void helper_program_wakes(void) {
    helper.program_sleepers--;
    if (needed()) call_helper();
}

void helper_stop(void) {
    helper.stopping = true;
    if (!helper.started) return;
    sound_alarm();
    doorbell_ring_own();
    pthread_join(helper.thread, NULL);
    disarm();
    helper.started = false;
}
