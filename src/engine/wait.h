/* Waiting: spin, then yield, then sleep. Every wait in the library has this shape:
 *
 *     struct wait wait = wait_begin(peer);
 *     while (!condition) wait_step(&wait);
 *     wait_end(&wait);
 *
 * The condition may be anything that polling changes, or shared memory whose writer calls
 * segment_wake. It is looked at again between announcing a sleep and taking it. */
#pragma once

#include "base/object.h"
#include "engine/lock.h"
#include "engine/peer.h"
#include "host/ring.h"
#include "os/thread.h"

/* What a wait is for, and so what its subject is. */
enum wait_reason {
    WAIT_OTHER,
    WAIT_REQUEST,     /* A struct request. */
    WAIT_ANY_REQUEST, /* Some of the pending ones. */
    WAIT_PROBE,       /* A struct envelope. */
    WAIT_COLLECTIVE,  /* A struct collective. */
    WAIT_WINDOW,      /* A struct window, for its other ranks. */
    WAIT_TARGET,      /* A window's struct member, for its lock or an answer from it. */
    WAIT_OUTSIDER,    /* Something other than a rank can end it, so it is never a deadlock. */
};

struct wait {
    struct peer *awaited; /* The one peer that can end this wait, or NULL if others might. */
    uint32_t rounds;      /* Since anything last moved. */
    uint32_t phase;
    uint32_t ticket; /* From the doorbell, while it is armed. */
    enum wait_reason reason;
    const void *subject;
    int64_t since;
    struct list all; /* In `waits_under_way`, from its first step. */
    pid_t thread;    /* Set if the lock was threaded by then. */
};

extern INTERNAL struct list waits_under_way;

/* What a loop of tests and probes has looked for in vain since the rank last achieved anything. */
struct vain_test {
    const struct peer *awaited; /* The one peer that all of them depend on, or NULL. */
    const struct object *owner; /* The communicator or window of the last, or NULL for requests. */
    bool owners_differ;
};

/* The wait in which the rank last rested. It stands until `achievements` has moved on. */
struct rest {
    uint64_t achievements;
    int64_t since; /* 0 before the first. */
    enum wait_reason reason;
    const void *subject;
    const struct peer *awaited;
};

struct wait_state {
    uint64_t achievements; /* Grows whenever a wait ends or a message is matched. */
    uint64_t vain_tests;
    /* If set, called when nothing moves, by a wait or with the test that has just failed. Returns
     * the nanoseconds until it next needs calling. */
    int64_t (*when_idle)(const struct vain_test *test);
    bool may_spin; /* The rank seems to have a processor to itself. */

    /* The remainder is written only by a wait that has spun for a while. */
    int64_t waited, waited_until; /* Nanoseconds in all, and the last moment that they include. */
    struct rest rest;
    /* If set, called before each sleep, when a poll has just moved nothing and `rest` is true.
     * Returns the nanoseconds until it next needs calling. */
    int64_t (*when_resting)(int64_t now);
};

extern INTERNAL struct wait_state wait_state;

void wait_open(void);

static inline struct wait wait_begin(struct peer *awaited) {
    return (struct wait){.awaited = awaited};
}

static inline struct wait wait_begin_for(enum wait_reason reason, const void *subject,
                                         struct peer *awaited) {
    return (struct wait){.awaited = awaited, .reason = reason, .subject = subject};
}

/* Nanoseconds that this process has spun, yielded and slept. It adds up clock readings that are
 * taken anyway, so it leaves out a few microseconds at each end of a spin. */
static inline int64_t wait_time_total(void) {
    return wait_state.waited;
}

/* Polls once, and rests if nothing moved. Other threads may enter the library meanwhile. */
void wait_step(struct wait *wait);

void wait_end(struct wait *wait);

/* A test or probe calls this when it has polled and found nothing. Its caller may be looping, so
 * this yields when processors are short. */
void wait_tested_in_vain(const struct object *owner, const struct peer *awaited);

/* Watches one ring for about a microsecond, polling nothing else. NULL if no cell came. */
static inline const struct cell *wait_briefly_for_cell(const struct ring_reader *reader,
                                                       struct label *label) {
    enum { LOOKS = 64 };
    for (int looks = 0;; looks++) {
        const struct cell *cell = ring_peek(reader, label);
        if (cell || looks == LOOKS || !wait_state.may_spin || engine_lock.threaded) return cell;
        processor_relax();
    }
}
