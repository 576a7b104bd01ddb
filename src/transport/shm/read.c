/* The receiving half of the shared-memory transport. */
#include "boot/boot.h"
#include "os/peer_copy.h"
#include "transport/shm/connection.h"

/* So that one busy sender cannot keep a poll from returning. */
enum { CELLS_PER_POLL = 64 };

/* Where two cells were ready, more probably are (stream-tiny). */
enum { CELLS_AHEAD = 6 };

/* A ring is idle if it has carried nothing while the inbox carried so much. */
enum { CELLS_PER_LOOK_AT_RINGS = 1024 };

static struct shm_connection *connection_from(struct shm_endpoint *endpoint, int local_rank) {
    if (!endpoint->connections[local_rank])
        shm_host->link_to(endpoint->number, process_of(job.id, segment_entry(local_rank)->rank));
    return endpoint->connections[local_rank];
}

static void empty_piece(struct ring *ring, struct shm_connection *connection,
                        const struct cell *cell, const char *piece, struct label label) {
    struct sink *sink = connection->in.sink;
    if (!sink || sink->buffer.type || label.bytes < LONG_PIECE ||
        connection->in.received + label.bytes > sink->buffer.bytes) {
        sink_write(sink, connection->in.received, piece, label.bytes);
        return;
    }
    int64_t start = label_trial(label) ? clock_nanoseconds() : 0;
    copy_from_peer(sink->buffer.base + connection->in.received, piece, label.bytes);
    if (!label_trial(label)) return;
    int64_t writing = cell_note(cell);
    struct copy_costs *costs = &connection->copy_costs;
    /* Streaming has to win clearly, since it takes memory bandwidth that other ranks could use. */
    trial_record(costs, label.detail, writing + clock_nanoseconds() - start, label.bytes, 125);
    if (costs->streaming != ring_streams(ring))
        atomic_store_explicit(&ring->wants_streaming, costs->streaming, memory_order_relaxed);
}

static void read_piece(struct ring_reader *reader, struct shm_connection *connection,
                       const struct cell *cell, struct label label) {
    const char *piece = ring_take_piece(reader, label);
    struct link *link = connection->link;
    bool sound = !link->failed;
    if (sound && label.form == CELL_FIRST) {
        __builtin_prefetch(piece);
        size_t total = cell_total(cell);
        sound = reassembly_begin(&connection->in, link, label.kind, cell->body,
                                 label.bytes == total && total < LONG_PIECE ? piece : NULL, total);
    }
    if (UNLIKELY(!sound || label.bytes > reassembly_missing(&connection->in))) {
        link_fail(shm_host, link, "rank %d: " FRAME_MALFORMED_TEXT, process_rank(link->process));
        return;
    }
    empty_piece(reader->ring, connection, cell, piece, label);
    ring_leave_piece(reader, label, piece);
    reassembly_count(&connection->in, label.bytes);
}

static NOINLINE void drain(struct shm_endpoint *endpoint, struct shm_source *source) {
    struct label label;
    const struct cell *cell;
    for (int count = 0; count < CELLS_PER_POLL && (cell = ring_peek(&source->reader, &label));
         count++) {
        if (count)
            __builtin_prefetch(
                ring_cell(source->reader.ring, source->reader.next.cells + CELLS_AHEAD));
        struct shm_connection *connection =
            source->connection ? source->connection : connection_from(endpoint, label.sender);
        if (LIKELY(label.form == CELL_WHOLE))
            packet_deliver(connection->link, label.kind, cell->body, cell->body + label.detail,
                           label.bytes);
        else if (label.form == CELL_SWITCH)
            shm_follow_to_ring(connection, label.kind);
        else
            read_piece(&source->reader, connection, cell, label);
        ring_advance(&source->reader);
        if (!connection->link->sated || reassembly_missing(&connection->in)) continue;
        connection->link->sated = false;
        break;
    }
    /* Once a batch: waking hundreds of writers for the room of one cell is quadratic. */
    waiters_wake(&source->reader.ring->writers);
    if (source->connection ||
        source->reader.next.cells - source->cells_seen < CELLS_PER_LOOK_AT_RINGS)
        return;
    source->cells_seen = source->reader.next.cells;
    shm_recall_idle_rings(endpoint);
}

ALWAYS_INLINE bool shm_read(struct shm_endpoint *endpoint) {
    bool moved = false;
    struct shm_source *source = endpoint->sources;
    do {
        if (!ring_peek(&source->reader, &(struct label){0})) continue;
        drain(endpoint, source);
        moved = true;
    } while (++source != endpoint->sources_end);
    return moved;
}
