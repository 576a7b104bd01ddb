/* A packet of this layer with room for a copy of its payload. It frees itself once sent. */
#pragma once

#include "base/memory.h"
#include "rma/window.h"

#include <stdlib.h>

struct parcel {
    struct packet packet;
    struct member *member;
    struct transfer *transfer;
    _Alignas(16) char room[];
};

/* Its payload is the room, until the caller says otherwise. */
static inline struct parcel *parcel_new(struct member *member, size_t room) {
    struct parcel *parcel = must_have(allocate_bytes(sizeof *parcel + room, "one-sided packets"));
    parcel->packet.payload = buffer_of_bytes(parcel->room, room);
    parcel->member = member;
    parcel->transfer = NULL;
    return parcel;
}

/* `sent` is called now or later, and ends with parcel_free. */
static inline void parcel_post(struct parcel *parcel, uint8_t kind, const void *header,
                               size_t header_bytes, void (*sent)(struct packet *)) {
    parcel->packet.kind = kind;
    parcel->packet.header_bytes = (uint8_t)header_bytes;
    parcel->packet.sent = sent;
    memcpy(parcel->packet.header, header, header_bytes);
    buffer_retain(&parcel->packet.payload);
    if (peer_post(parcel->member->peer, &parcel->packet)) sent(&parcel->packet);
}

static inline void parcel_free(struct parcel *parcel) {
    buffer_release(&parcel->packet.payload);
    free(parcel);
}
