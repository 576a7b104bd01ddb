/* A packet of this layer with room for a copy of its payload. It frees itself once sent. */
#pragma once

#include "base/memory.h"
#include "rma/window.h"

#include <stdlib.h>

struct rma_packet {
    struct packet base;
    struct member *member;
    struct transfer *transfer;
    _Alignas(16) char room[];
};

/* Its payload is the room, until the caller says otherwise. */
static inline struct rma_packet *rma_packet_new(struct member *member, size_t room) {
    struct rma_packet *packet = must_allocate_bytes(sizeof *packet + room, "one-sided packets");
    packet->base.payload = buffer_of_bytes(packet->room, room);
    packet->member = member;
    packet->transfer = NULL;
    return packet;
}

/* `sent` is called now or later, and ends with rma_packet_free. */
static inline void rma_packet_post(struct rma_packet *packet, uint8_t kind, const void *header,
                                   size_t header_bytes, void (*sent)(struct packet *)) {
    packet->base.kind = kind;
    packet->base.header_bytes = (uint8_t)header_bytes;
    packet->base.sent = sent;
    memcpy(packet->base.header, header, header_bytes);
    buffer_retain(&packet->base.payload);
    if (peer_post(packet->member->peer, &packet->base)) sent(&packet->base);
}

static inline void rma_packet_free(struct rma_packet *packet) {
    buffer_release(&packet->base.payload);
    free(packet);
}
