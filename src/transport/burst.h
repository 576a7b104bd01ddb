/* Whether the end of a burst of sends may be left for the program's next poll.
 *
 * That is the fastest way for a program that waits for its sends (stream-tiny), and a helper's tick
 * too late for one that computes first (burst-tiny). A timer for each burst would cost as much as
 * is saved, so this goes by what the program has done lately. It starts out wary. */
#pragma once

#include "base/clock.h"
#include "base/compiler.h"

struct burst_habit {
    int64_t open_since; /* When the last packet of a burst was posted; 0 once a poll has come. */
    int64_t last_counted;
    unsigned overflows;
    int prompt;  /* Polls in a row that came at once. */
    int caution; /* How many more of them than usual it takes to be trusted. */
};

extern INTERNAL struct burst_habit burst_habit;

enum { BURST_PROMPT_TO_TRUST = 4 };

void burst_judge(int64_t now);

static inline bool burst_may_wait(void) {
    return burst_habit.prompt >= BURST_PROMPT_TO_TRUST + burst_habit.caution;
}

enum { BURST_LATE = 100 * MICROSECOND };

/* A packet waits for the next poll, or would if the program were trusted. */
static inline void burst_extend(int64_t now) {
    if (UNLIKELY(burst_habit.open_since && now - burst_habit.open_since >= BURST_LATE))
        burst_judge(now);
    burst_habit.open_since = now;
}

/* For a transport that has had to queue a packet, and needs a poll to make room for it. */
struct transport_host;
void burst_overflowed(const struct transport_host *host);

/* For the program's polls, and not the helper's. */
static inline void burst_polled(void) {
    if (UNLIKELY(burst_habit.open_since)) burst_judge(clock_nanoseconds());
}

/* The helper may have taken the program's processor for this long. */
static inline void burst_discount(int64_t nanoseconds) {
    if (burst_habit.open_since) burst_habit.open_since += nanoseconds;
}
