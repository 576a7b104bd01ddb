/* The shared-memory transport, and the short cuts that small messages take through it. */
#pragma once

#include "transport/shm/doorbell.h"
#include "transport/shm/ring.h"
#include "transport/transport.h"

/* Always open, since a rank reaches itself through it. */
extern const struct transport shm_transport;

/* Whether this process may use shared memory with that one. Both give the same answer. */
bool shm_reaches(process_id process);

/* The peer's local rank, or -1 if the link is another transport's. */
int shm_local_rank(const struct link *link);

/* True when the host's ranks outnumber their processors. The same on all of them. */
bool shm_crowded(void);

/* Whether a rank is in a wait, and so would answer a packet promptly. Only a hint. */
bool shm_is_waiting(int local_rank);

extern INTERNAL atomic_bool *shm_own_waiting;

static inline void shm_set_waiting(bool waiting) {
    atomic_store_explicit(shm_own_waiting, waiting, memory_order_relaxed);
}

/* The reader copies one piece out while the writer copies the next in. Small pieces start that
 * sooner (pingpong-32K); large ones cost fewer cells (pingpong-4M). */
enum { SMALL_PIECE = 4 << 10, LARGE_PIECE = 16 << 10 };

/* Sends a packet whose payload is one small piece, if there is room and no trial is due. */
bool shm_send_piece(struct ring_writer *writer, uint8_t kind, const void *header,
                    size_t header_bytes, const void *payload, size_t bytes);

/* Sends a packet that fits in one cell, if it is sure of room. `writer` is a link's `ring`. */
static ALWAYS_INLINE bool shm_send_short(struct ring_writer *writer, uint8_t kind,
                                         const void *header, size_t header_bytes,
                                         const void *payload, size_t bytes) {
    uint32_t cells = writer->next.cells;
    struct ring *ring = writer->ring;
    if (UNLIKELY(cells - writer->consumed.cells >= RING_CELLS)) return false;
    struct cell *cell = ring_cell(ring, cells);
    writer->next.cells = cells + 1;
    copy_short(cell->body, header, header_bytes);
    copy_short(cell->body + header_bytes, payload, bytes);
    ring_publish(ring, cells,
                 (struct label){.form = CELL_WHOLE,
                                .kind = kind,
                                .detail = (uint8_t)header_bytes,
                                .bytes = (uint16_t)bytes});
    doorbell_ring(writer->doorbell);
    return true;
}
