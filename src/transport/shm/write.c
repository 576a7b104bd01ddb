/* The sending half of the shared-memory transport. */
#include "boot/boot.h"
#include "os/peer_copy.h"
#include "transport/shm/connection.h"

/* A pair ring costs its reader memory and a load at every poll, so a sender has to earn one. With
 * few processors, those loads miss the cache after every switch, and few contend for an inbox. */
enum { PACKETS_BEFORE_OWN_RING = 16, CROWDED_PAIR_RINGS = 4 };

static void publish(struct shm_connection *connection, uint32_t cells, struct label label) {
    label.sender = (uint16_t)job.local_rank;
    ring_publish(connection->writer.ring, cells, label);
    doorbell_ring(connection->writer.doorbell);
}

static bool write_whole(struct shm_connection *connection, const struct packet *packet) {
    struct position place;
    if (!ring_reserve(&connection->writer, 0, &place)) return false;
    struct cell *cell = ring_cell(connection->writer.ring, place.cells);
    copy_short(cell->body, packet->header, packet->header_bytes);
    buffer_read(&packet->payload, 0, cell->body + packet->header_bytes, packet->payload.bytes);
    publish(connection, place.cells,
            (struct label){.form = CELL_WHOLE,
                           .kind = packet->kind,
                           .detail = packet->header_bytes,
                           .bytes = (uint16_t)packet->payload.bytes});
    return true;
}

static void fill(char *piece, const struct packet *packet, uint32_t bytes, bool streaming) {
    if (streaming)
        copy_streaming(piece, packet->payload.base + packet->position, bytes);
    else
        buffer_read(&packet->payload, packet->position, piece, bytes);
}

static enum trial fill_piece(struct ring_writer *writer, struct cell *cell, char *piece,
                             const struct packet *packet, uint32_t bytes) {
    bool streamable =
        bytes >= LONG_PIECE && !packet->payload.type && !writer->shared && !host_is_crowded();
    bool has_room = packet->position || packet->header_bytes <= CELL_TIME;
    enum trial trial = streamable && has_room ? ring_next_trial(writer) : TRIAL_NONE;
    writer->long_pieces += streamable;
    if (!trial) {
        fill(piece, packet, bytes, streamable && ring_streams(writer->ring));
        return TRIAL_NONE;
    }
    int64_t start = clock_nanoseconds();
    fill(piece, packet, bytes, trial == TRIAL_STREAMED);
    atomic_thread_fence(memory_order_seq_cst); /* Counts the stores that are still on their way. */
    int64_t nanoseconds = clock_nanoseconds() - start;
    memcpy(cell->body + CELL_TIME, &nanoseconds, sizeof nanoseconds);
    return trial;
}

static bool write_pieces(struct shm_connection *connection, struct packet *packet) {
    struct ring_writer *writer = &connection->writer;
    size_t total = packet->payload.bytes;
    while (packet->position < total) {
        uint32_t bytes = (uint32_t)min_size(total - packet->position, PIECE_BYTES);
        struct position place;
        if (!ring_reserve(writer, bytes, &place)) return false;
        char *piece = ring_piece_at(writer, place);
        struct cell *cell = ring_cell(writer->ring, place.cells);
        struct label label = {.detail = fill_piece(writer, cell, piece, packet, bytes),
                              .form = CELL_MORE,
                              .kind = packet->kind,
                              .bytes = (uint16_t)bytes};
        if (packet->position == 0) {
            cell_open_payload(cell, packet->header, packet->header_bytes, total);
            label.form = CELL_FIRST;
        }
        publish(connection, place.cells, label);
        packet->position += bytes;
    }
    return true;
}

static bool write_packet(struct shm_connection *connection, struct packet *packet) {
    if (packet->header_bytes + packet->payload.bytes <= CELL_BODY)
        return write_whole(connection, packet);
    return write_pieces(connection, packet);
}

/* Sends by the short cut would be missing from the ledger. */
static void offer_short_cut(struct shm_connection *connection) {
    if (!connection->writer.shared && !job.keeps_ledger)
        connection->link->ring = &connection->writer;
}

/* The last cell in the inbox tells the reader where to go on, which keeps the order. */
static void move_to_pair_ring(struct shm_connection *connection) {
    struct rank_entry *entry = segment_entry(connection->link->local_rank);
    uint32_t limit = host_is_crowded() ? CROWDED_PAIR_RINGS : PAIR_RINGS;
    struct position place;
    connection->inbox_packets = 0;
    if (atomic_load(&entry->rings_claimed) >= limit ||
        !ring_reserve(&connection->writer, 0, &place))
        return;
    uint32_t number = atomic_fetch_add(&entry->rings_claimed, 1);
    publish(connection, place.cells,
            (struct label){.form = CELL_SWITCH, .kind = (uint8_t)min_size(number, PAIR_RINGS)});
    if (number >= PAIR_RINGS) return;
    segment_prefault(segment_pair_ring(connection->link->local_rank, number), sizeof(struct ring));
    connection->writer =
        (struct ring_writer){.ring = segment_pair_ring(connection->link->local_rank, number),
                             .data_bytes = pair_ring_data(number),
                             .doorbell = connection->writer.doorbell};
    offer_short_cut(connection);
}

bool shm_post(struct link *link, struct packet *packet) {
    struct shm_connection *connection = link->state;
    if (LIKELY(list_empty(&connection->queue))) {
        if (connection->writer.shared && ++connection->inbox_packets > PACKETS_BEFORE_OWN_RING)
            move_to_pair_ring(connection);
        if (LIKELY(write_packet(connection, packet))) return true;
        link->ring = NULL; /* The short cut would overtake the queue. */
        if (list_empty(&connection->blocked))
            list_append(&shm_endpoints[link->endpoint].blocked, &connection->blocked);
        shm_host->needs_polling(link->endpoint);
    }
    list_append(&connection->queue, &packet->queue);
    return false;
}

static bool push_queue(struct shm_connection *connection) {
    bool moved = false;
    while (!list_empty(&connection->queue)) {
        struct packet *packet = CONTAINER_OF(connection->queue.next, struct packet, queue);
        size_t before = packet->position;
        if (!write_packet(connection, packet)) {
            if (packet->position != before) return true;
            waiters_join(&connection->writer.ring->writers);
            if (!atomic_load(&segment_entry(connection->link->local_rank)->closed)) return moved;
        }
        list_remove(&packet->queue);
        packet->sent(packet);
        moved = true;
    }
    list_remove(&connection->blocked);
    offer_short_cut(connection);
    return moved;
}

bool shm_push_queues(struct shm_endpoint *endpoint) {
    bool moved = false;
    LIST_FOR_EACH (node, &endpoint->blocked)
        moved |= push_queue(CONTAINER_OF(node, struct shm_connection, blocked));
    return moved;
}
