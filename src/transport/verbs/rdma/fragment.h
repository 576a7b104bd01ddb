/* What goes over a connection. Each fragment takes the first receive queue that is large enough.
 * Queues overtake each other, so fragments are numbered. */
#pragma once

#include "transport/framing.h"
#include "transport/verbs/sizing.h"

struct fragment {
    uint32_t sender, number;
    uint8_t is_control; /* Then the body is a struct control, with no number and no credit. */
    uint8_t ring_credits;
    uint16_t queue, credits; /* Buffers posted again in this one of the sender's per-peer queues. */
    _Alignas(8) char body[];
};

struct control {
    uint64_t ring_address; /* Unless 0, an eager ring that may be written from now on. */
    uint32_t ring_key, goodbye;
    uint16_t credits[QUEUES_MAX];
};

/* In a ring's slot, a fragment is padded to 8 bytes and lies right before this, which ends it. */
struct trailer {
    uint32_t bytes;
    uint8_t unused[3];
    uint8_t lap; /* Comes last, and differs from what the slot held before. */
};

static inline uint8_t ring_lap(uint32_t position) {
    return (uint8_t)(position / RING_SLOTS + 1);
}

_Static_assert(sizeof(struct fragment) + FRAME_HEAD_MAX <= FRAGMENT_OVERHEAD &&
                   sizeof(struct fragment) + sizeof(struct control) <= FRAGMENT_OVERHEAD,
               "every buffer has room for the headers");
