/* Blocks of the segment that go to and fro between two ranks, each with one piece of a payload.
 *
 * A piece in a ring's data area changes caches twice: when the reader fetches it, and when the
 * writer takes the lines back. Whoever empties a shuttle keeps it, and fills it with its next piece
 * for that peer while the lines are still in its cache (shm/halo-mid). They are never freed. */
#pragma once

#include "host/segment.h"

#include <string.h>

enum { SHUTTLE_BYTES = 48 << 10, SHUTTLES_PER_PEER = 16, SHUTTLES_PER_RANK = 64 };

/* One end's. It starts as zeroes. */
struct shuttles {
    segment_offset top; /* Of a stack, so that the warmest goes first. Each names the next. */
    /* It may make one for each piece that came without, so one-way traffic makes none. */
    uint8_t earned, made;
};

COLD segment_offset shuttle_make(struct shuttles *shuttles);

/* 0 if there is none. */
static inline segment_offset shuttle_take(struct shuttles *shuttles) {
    segment_offset taken = shuttles->top;
    if (!taken) return shuttles->made < shuttles->earned ? shuttle_make(shuttles) : 0;
    memcpy(&shuttles->top, segment_at(taken), sizeof taken);
    return taken;
}

static inline void shuttle_keep(struct shuttles *shuttles, segment_offset emptied) {
    memcpy(segment_at(emptied), &shuttles->top, sizeof emptied);
    shuttles->top = emptied;
}

static inline void shuttle_earn(struct shuttles *shuttles) {
    shuttles->earned += shuttles->earned < SHUTTLES_PER_PEER;
}
