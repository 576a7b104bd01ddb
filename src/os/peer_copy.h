/* Copies into and out of memory that another processor uses. */
#pragma once

#include "base/compiler.h"

/* The hardware's own prefetcher keeps too few of these slow lines in flight (pingpong-mid). */
enum { PREFETCH_DISTANCE = 2048 };

static ALWAYS_INLINE void prefetch_from_peer(const char *from, size_t bytes) {
    for (size_t at = 0; at < bytes; at += CACHE_LINE) __builtin_prefetch(from + at);
}

/* For data that another processor has just written. */
void copy_from_peer(void *restrict to, const void *restrict from, size_t bytes);

/* Writes past the caches. Later stores come after it. */
void copy_streaming(void *restrict to, const void *restrict from, size_t bytes);

/* Data reaches a nearby processor soonest through the caches, and a distant one (on another chiplet
 * or socket) up to five times sooner by being streamed past them. A virtual machine hides which it
 * is, and changes it, so writers time each way now and then. */
enum trial { TRIAL_NONE, TRIAL_CACHED, TRIAL_STREAMED };

/* An odd period lets the trials fall on every piece of a repeated operation. */
static inline enum trial trial_at(uint32_t copies, uint32_t period) {
    uint32_t turn = copies % period;
    return turn == 0 ? TRIAL_CACHED : turn == period / 2 ? TRIAL_STREAMED : TRIAL_NONE;
}

/* What each way has cost lately, in nanoseconds for a MiB. It starts as zeroes. */
struct copy_costs {
    size_t cached, streamed;
    uint32_t copies; /* By copy_for_peer. */
    bool streaming;  /* The present choice. */
};

/* Streaming is chosen if the cached way takes over `percent` of its time. */
void trial_record(struct copy_costs *costs, enum trial trial, int64_t nanoseconds, size_t bytes,
                  size_t percent);

/* For some KiB of data that other processors will read. It holds its own trials. */
void copy_for_peer(struct copy_costs *costs, void *restrict to, const void *restrict from,
                   size_t bytes);
