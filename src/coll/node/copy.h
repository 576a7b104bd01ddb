/* Copying a program's data into an outbox, and out of another member's. */
#pragma once

#include "base/copy.h"
#include "coll/node/channel.h"
#include "os/peer_copy.h"

/* Shorter copies gain nothing from streaming, or from prefetching. */
enum { LONG_COPY_BYTES = 4 << 10, PREFETCHED_BYTES = 1 << 10 };

static ALWAYS_INLINE void copy_to_outbox(struct channel *channel, char *room,
                                         const struct buffer *data, size_t offset, size_t bytes) {
    if (bytes <= COPY_SHORT_MAX && !data->type)
        copy_short(room, buffer_moved(*data, (int64_t)offset).base, bytes);
    /* On the first lap, a trial would measure page faults. */
    else if (bytes >= LONG_COPY_BYTES && !data->type && !channel->crowded && channel->lap_start)
        copy_for_peer(&channel->copy_costs, room, data->base + offset, bytes);
    else
        buffer_read(data, offset, room, bytes);
}

static ALWAYS_INLINE void copy_from_outbox(const struct buffer *room, size_t offset,
                                           const char *data, size_t bytes) {
    if (bytes <= COPY_SHORT_MAX && !room->type)
        copy_short(buffer_moved(*room, (int64_t)offset).base, data, bytes);
    else if (bytes >= PREFETCHED_BYTES && !room->type)
        copy_from_peer(room->base + offset, data, bytes);
    else
        buffer_write(room, offset, data, bytes);
}

/* Copies into `room` the piece, at the cursor's offset, of a block of `total` bytes. */
static ALWAYS_INLINE void take_piece(struct collective *collective, const struct buffer *room,
                                     const char *piece, size_t total, size_t piece_bytes) {
    size_t offset = collective->at.offset, end = bytes_that_fit(collective, total, room->bytes);
    if (offset < end) copy_from_outbox(room, offset, piece, min_size(end - offset, piece_bytes));
}
