/* All that the engine and point-to-point tell the layers above, besides packets, tasks and the
 * completion of requests. They are set under all locks. */
#pragma once

#include "engine/endpoint.h"

struct bytes;
struct wait;

struct events {
    void (*endpoint_opened)(struct endpoint *endpoint); /* Any but the first. */
    /* For engine/deaths.h: at each endpoint, and then for the process as a whole. */
    void (*peer_died)(struct peer *peer);
    void (*process_died)(void);
    void (*grace_ended)(void);
    bool (*has_unacknowledged)(const struct object *owner);
    /* The rest may be NULL.
     *
     * A wait has polled in vain, or this test has. It may widen the lock. Returns the nanoseconds
     * until it next needs calling. */
    int64_t (*idle)(const struct vain_test *test);
    /* Likewise before each sleep, under all locks, when `wait_state.rest` is true. */
    int64_t (*resting)(int64_t now);
    /* Now and then in a loop of failed tests. It may widen the lock. True asks for more calls. */
    bool (*testing)(const struct vain_test *test, int64_t now);
    /* A wait that took steps has ended, in a call that holds all locks of a threaded lock. */
    void (*waited)(const struct wait *wait);
    void (*ledger_closing)(struct bytes *profile); /* Appends that: see boot/ledger.h. */
    /* `peer->holding` has changed. */
    void (*holding_changed)(const struct peer *peer);
};

extern INTERNAL struct events events;
