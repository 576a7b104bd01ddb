/* What goes over a connection. A packet is cut into fragments, and each takes the first lane, or
 * receive queue, that is large enough. Lanes overtake each other, so fragments are numbered. */
#pragma once

#include "transport/transport.h"
#include "transport/verbs/sizing.h"

enum fragment_type {
    FRAGMENT_WHOLE,   /* A packet's header and payload. */
    FRAGMENT_FIRST,   /* The payload's length in 8 bytes, the header, and the payload's start. */
    FRAGMENT_MORE,    /* More of that payload. */
    FRAGMENT_CHUNK,   /* A struct chunk: more of it, for the receiver to read by RDMA. */
    FRAGMENT_CONTROL, /* A struct control. It has no number, and needs no credit. */
};

struct fragment {
    uint32_t sender, number;
    uint8_t type, kind, header_bytes;
    uint8_t ring_credits;
    uint16_t lane, credits; /* Buffers posted again in the sender's per-peer queue on this lane. */
    _Alignas(8) char body[];
};

struct chunk {
    uint64_t address;
    uint32_t key, bytes;
};

struct control {
    uint64_t ring_address; /* Unless 0, an eager ring that may be written from now on. */
    uint32_t ring_key;
    uint16_t chunks_read;
    uint16_t goodbye;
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

_Static_assert(sizeof(struct fragment) + 8 + PACKET_HEADER_MAX <= FRAGMENT_OVERHEAD &&
                   sizeof(struct fragment) + sizeof(struct control) <= FRAGMENT_OVERHEAD,
               "every buffer has room for the headers");
