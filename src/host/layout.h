/* Where things are in the host's segment:
 *
 *     sleepers' bits | processors | ranks' entries | inboxes, by endpoint | pair rings | arenas
 *
 * Like things lie together, so that a rank that talks to all others needs few page tables. */
#pragma once

#include "base/object.h"
#include "boot/boot.h"
#include "host/ring.h"
#include "host/segment.h"

#include <sys/types.h>

enum { PAIR_RINGS = 32 }; /* A 27-point stencil has 26 neighbours. */

/* Rewriting lines that are still in the reader's own cache is 2.5 times slower than writing others
 * (pingpong-mid), so a rank with few partners needs long rings. Later partners get shorter ones. */
enum { LONGEST_RING_DATA = 2 << 20, PAIR_RING_DATA = 256 << 10 };

static inline uint32_t pair_ring_room(uint32_t number) {
    return (uint32_t)max_size(LONGEST_RING_DATA >> number, PAIR_RING_DATA);
}

/* From the first of a rank's pair rings. */
static inline size_t pair_ring_offset(uint32_t number) {
    size_t offset = 0;
    while (number--) offset += sizeof(struct ring) + pair_ring_room(number);
    return offset;
}

/* What other ranks may know of a rank. */
struct rank_entry {
    _Alignas(2 * CACHE_LINE) _Atomic uint32_t armed; /* The doorbells that are, as bits. */
    atomic_bool closed;
    atomic_bool mistaken;           /* Local rank 0's only: a rank is reporting a mistake. */
    atomic_int finalizing;          /* Local rank 0's only: how many ranks are. */
    _Atomic uint32_t rings_claimed; /* As bits: see transport/shm/rings.c. */
    /* Written once, before the rank's first packet. */
    int rank;
    pid_t pid;
    uintptr_t identity_address; /* Where the rank keeps its process_id, in its private memory. */
    segment_offset addresses;   /* Its entries for the directory, once it has them. */
    _Atomic uint32_t has_addresses;
    /* Its vote, and how many it has cast. Local rank 0 has the result there. */
    _Atomic uint32_t ballots;
    uint64_t vote[VOTE_WORDS];

    _Alignas(2 * CACHE_LINE) uint64_t debug_record[15]; /* See diagnose/debug_record.h. */

    _Atomic size_t outbox_bytes;  /* Of its arena: see coll/node/channel.c. */
    _Atomic size_t host_overflow; /* Local rank 0's only: see p2p/overflow.h. */
};

/* Written by any rank on the processor: see host/contention.h. Times are in nanoseconds. */
struct processor_record {
    _Alignas(2 * CACHE_LINE) _Atomic int64_t last_pause;
    _Atomic int64_t abstain_until, abstention, short_turns;
};

enum {
    PROCESSOR_RECORDS = 1024,
    PROCESSORS_OFFSET = MAX_LOCAL_RANKS / 8,
    ENTRIES_OFFSET = PROCESSORS_OFFSET + PROCESSOR_RECORDS * sizeof(struct processor_record),
};

struct segment_layout {
    size_t inboxes, pair_rings, arenas, bytes;
    uint32_t inbox_data;
};

extern INTERNAL struct segment_layout segment_layout;
extern INTERNAL struct rank_entry *own_entry;

static inline _Atomic uint64_t *segment_sleepers(void) {
    return segment_at(0);
}

static inline struct processor_record *segment_processor(unsigned number) {
    return (struct processor_record *)segment_at(PROCESSORS_OFFSET) + number % PROCESSOR_RECORDS;
}

static inline segment_offset segment_entry_offset(int local_rank) {
    return ENTRIES_OFFSET + (size_t)local_rank * sizeof(struct rank_entry);
}

static inline struct rank_entry *segment_entry(int local_rank) {
    return segment_at(segment_entry_offset(local_rank));
}

static inline struct ring *segment_inbox(int local_rank, int endpoint) {
    size_t bytes = sizeof(struct ring) + segment_layout.inbox_data;
    return segment_at(segment_layout.inboxes +
                      (size_t)(endpoint * job.local_size + local_rank) * bytes);
}

static inline struct ring *segment_pair_ring(int reader, uint32_t number) {
    return segment_at(segment_layout.pair_rings + (size_t)reader * pair_ring_offset(PAIR_RINGS) +
                      pair_ring_offset(number));
}

void arena_open(segment_offset start);
void arena_close(void);
