/* Waiting: spin, then yield, then sleep. Every wait in the library has this shape:
 *
 *     struct wait wait = wait_begin(peer);
 *     while (!condition) wait_step(&wait);
 *     wait_end(&wait);
 *
 * The condition may be anything that polling changes, or shared memory whose writer calls
 * segment_wake. It is looked at again between announcing a sleep and taking it. */
#pragma once

#include "engine/peer.h"

struct wait {
    struct peer *awaited; /* The one peer that can end this wait, or NULL if others might. */
    uint32_t rounds;      /* Since anything last moved. */
    uint32_t phase;
    int64_t since;
};

static inline struct wait wait_begin(struct peer *awaited) {
    return (struct wait){.awaited = awaited};
}

/* Polls once, and rests if nothing moved. Other threads may enter the library meanwhile. */
void wait_step(struct wait *wait);

void wait_end(struct wait *wait);

/* A test or probe calls this when it has polled and found nothing. Its caller may be looping, so
 * this yields when processors are short. */
void wait_tested_in_vain(struct peer *awaited);
