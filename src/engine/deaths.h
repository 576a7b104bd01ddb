/* The deaths that a job outlives under `mpirun --keep-going`.
 *
 * The launcher is the failure detector, and names only processes that can no longer act. A thread
 * listens to it, and has the next poll deal with each death, so no fast path looks for any. */
#pragma once

#include "base/clock.h"
#include "engine/peer.h"

/* Those that this process has dealt with, in that order. It changes under all locks. */
struct deaths {
    process_id *all;
    size_t count;
    size_t overdue;     /* How many of them DEATH_GRACE has passed for. */
    int64_t grace_ends; /* For the rest, or 0. */
    atomic_int unread;
    uint32_t in_job, named; /* An agreement may tell of one before the launcher names it. */
};

extern INTERNAL struct deaths deaths;

/* A collective that the dead had done their part in has this long to finish. */
enum { DEATH_GRACE = SECOND };

void deaths_open(void);

/* Waits until every rank has called this too, or has died. Later deaths are not heard of. */
void deaths_await_survivors(void);
void deaths_close(void);

/* Deals with a death, unless that has been done. Call it under all locks, and not in a handler. */
void death_take(process_id process);

/* For an endpoint that is opened late. */
void deaths_apply(struct endpoint *endpoint);

/* For a process that is out of reach: waits this long to hear that the job has outlived it. */
bool death_explains(process_id process, int64_t seconds);

/* No known death has more to do here. The launcher names them to all in one order, so ranks for
 * which this holds, and that have as many `in_job`, know of the same ones. */
static inline bool deaths_are_settled(void) {
    return !deaths.unread && !deaths.grace_ends && deaths.in_job == deaths.named;
}

/* The caller holds the first endpoint's lock. */
static inline bool process_is_dead(process_id process) {
    const struct peer *peer = deaths.count ? peer_find(FIRST_ENDPOINT, process) : NULL;
    return peer && peer->dead;
}

/* Records the cause, and returns SL_ERR_PROC_FAILED. With no peer, it is some member. */
COLD int report_dead_peer(const struct peer *peer);
