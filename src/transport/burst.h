/* Whether the end of a burst of sends may be left for the program's next poll.
 *
 * That is the fastest way for a program that waits for its sends (stream-tiny), and a helper's tick
 * too late for one that computes first (burst-tiny). A timer for each burst would cost as much as
 * is saved, so this goes by what the program has done lately. It starts out wary. */
#pragma once

#include "base/clock.h"
#include "base/object.h"

struct burst_habit {
    /* When the last packet of a burst was posted; 0 once a poll has come. */
    _Alignas(2 * CACHE_LINE) int64_t open_since;
    int64_t last_counted;
    unsigned overflows;
    int prompt;  /* Polls in a row that came at once. */
    int caution; /* How many more of them than usual it takes to be trusted. */
};

extern INTERNAL struct burst_habit burst_habits[ENDPOINTS];

enum { BURST_PROMPT_TO_TRUST = 4 };

void burst_judge(struct burst_habit *habit, int64_t now);

static inline bool burst_may_wait(struct burst_habit *habit) {
    return habit->prompt >= BURST_PROMPT_TO_TRUST + habit->caution;
}

enum { BURST_LATE = 100 * MICROSECOND };

/* A packet waits for the next poll, or would if the program were trusted. */
static inline void burst_extend(struct burst_habit *habit, int64_t now) {
    if (UNLIKELY(habit->open_since && now - habit->open_since >= BURST_LATE))
        burst_judge(habit, now);
    habit->open_since = now;
}

/* As burst_extend, for fast networks. True if the packet may wait. */
bool burst_grows(int endpoint);

/* For a transport that has had to queue a packet, and needs a poll to make room. */
struct transport_host;
void burst_overflowed(const struct transport_host *host, int endpoint);

/* For the program's polls, and not the helper's. */
static inline void burst_polled(struct burst_habit *habit) {
    if (UNLIKELY(habit->open_since)) burst_judge(habit, clock_nanoseconds());
}

/* The helper may have taken the program's processor for this long. */
static inline void burst_discount(struct burst_habit *habit, int64_t nanoseconds) {
    if (habit->open_since) habit->open_since += nanoseconds;
}
