/* Copying from another member's board into a program's buffer. */
#pragma once

#include "coll/collective.h"
#include "transport/shm/copy.h"

/* Shorter copies gain nothing from prefetching. */
enum { LONG_COPY_BYTES = 4 << 10 };

static inline void copy_from_board(const struct buffer *room, size_t offset, const char *data,
                                   size_t bytes) {
    if (bytes >= LONG_COPY_BYTES && !room->type)
        copy_from_peer(room->base + offset, data, bytes);
    else
        buffer_write(room, offset, data, bytes);
}

/* Copies into `room` the piece, at the cursor's offset, of a block of `total` bytes. */
static inline void take_piece(struct collective *collective, const struct buffer *room,
                              const char *piece, size_t total, size_t piece_bytes) {
    size_t offset = collective->at.offset, end = bytes_that_fit(collective, total, room->bytes);
    if (offset < end) copy_from_board(room, offset, piece, min_size(end - offset, piece_bytes));
}
