/* The memory that a host's ranks share. It starts as zeroes, which are a valid state for all of
 * it, so nobody waits for anybody to set it up. Pages are touched only when used. */
#pragma once

#include "base/compiler.h"

/* A cell names its sender in 16 bits. */
enum { MAX_LOCAL_RANKS = 1 << 16 };

/* Names a place in the segment for every rank on the host. Never 0 for an allocation. */
typedef uint64_t segment_offset;

extern INTERNAL char *segment_base;

static inline void *segment_at(segment_offset offset) {
    return segment_base + offset;
}

int segment_open(void);
void segment_close(void);

/* Zeroed memory, aligned to two cache lines, from this rank's own arena; 0 if that is full. The
 * arena is small (SEGMENT_ARENA_BYTES), so a caller needs another way for when it is. */
enum { SEGMENT_ARENA_BYTES = 32 << 20 };
segment_offset segment_allocate(size_t bytes);

/* Only the rank that allocated it frees it, once no other rank will touch it. */
void segment_free(segment_offset offset, size_t bytes);

/* Has the pages that end in this range lie on this rank's NUMA node, whoever touches them first. */
void segment_keep_near(void *start, size_t bytes);

/* Maps pages that are about to be used one after another, which is several times cheaper than a
 * fault for each. Where ranks outnumber processors, memory matters more, and it does nothing. */
COLD void segment_prefault(void *start, size_t bytes);

/* Wakes a rank on this host if it sleeps. Call it after storing something that the rank may be
 * waiting for. It needs no fence, and costs one load while the rank is awake. */
void segment_wake(int local_rank);

/* The same for every rank on the host that sleeps, at the cost of one load while none does. */
void segment_wake_all(void);

/* What each rank may give to a vote among all: see transport/directory.h. */
enum { VOTE_WORDS = 3 };
