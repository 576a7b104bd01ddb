/* Time for a time-out to go by, without the time for which this process was stopped. */
#pragma once

#include "base/clock.h"

/* All zeroes is one that starts at its first reading. */
struct stopwatch {
    int64_t last, total;
};

/* The caller reads it at least once in `longest_step` while it runs, so a longer gap is a stop. */
static inline int64_t stopwatch_read(struct stopwatch *watch, int64_t longest_step) {
    int64_t now = clock_nanoseconds(), step = watch->last ? now - watch->last : 0;
    watch->last = now;
    return watch->total += step < longest_step ? step : longest_step;
}

/* Leaves out the time until the next reading. */
static inline void stopwatch_pause(struct stopwatch *watch) {
    watch->last = 0;
}
