/* Monotonic time, and the date in seconds. */
#pragma once

#include <stdint.h>
#include <time.h>

enum { MICROSECOND = 1000, MILLISECOND = 1000000, SECOND = 1000000000 };

static inline int64_t clock_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * SECOND + now.tv_nsec;
}

/* For the ages of messages: one load from the kernel's page, with no timer to read. */
static inline uint32_t clock_date(void) {
    return (uint32_t)time(NULL);
}
