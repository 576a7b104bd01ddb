/* Copies into and out of memory that another processor uses. */
#pragma once

#include "base/compiler.h"

/* The hardware's own prefetcher keeps too few of these slow lines in flight (pingpong-32K). */
enum { PREFETCH_DISTANCE = 2048 };

static ALWAYS_INLINE void prefetch_from_peer(const char *from, size_t bytes) {
    for (size_t at = 0; at < bytes; at += CACHE_LINE) __builtin_prefetch(from + at);
}

/* For data that another processor has just written. */
void copy_from_peer(void *restrict to, const void *restrict from, size_t bytes);

/* Writes past the caches. Later stores come after it. */
void copy_streaming(void *restrict to, const void *restrict from, size_t bytes);

/* What writing to one area has cost lately, in nanoseconds for a MiB. It starts as zeroes. */
struct copy_costs {
    unsigned copies;
    size_t cached, streamed;
    bool streaming; /* The present choice. */
};

/* For some KiB of data that another processor will read. Where that one shares no cache with this,
 * ordinary stores must first take every line back from it, and streaming is faster. A virtual
 * machine hides which case holds and may change it, so this times both ways now and then. */
void copy_for_peer(struct copy_costs *costs, void *restrict to, const void *restrict from,
                   size_t bytes);
