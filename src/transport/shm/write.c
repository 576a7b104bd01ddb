/* The sending half of the shared-memory transport. */
#include "boot/boot.h"
#include "os/peer_copy.h"
#include "transport/shm/channel.h"

/* A pair ring costs its reader memory and a load at every poll, so a sender has to earn one. With
 * few processors, those loads miss the cache after every switch, and few contend for an inbox. */
enum { PACKETS_BEFORE_OWN_RING = 16, CROWDED_PAIR_RINGS = 4 };

enum { PIECES_PER_PAYLOAD = 8 };

/* Odd, so that the trials fall on every place in a run of equal messages. */
enum { PIECES_PER_TRIAL = 127 };

static struct list blocked_channels = LIST_INIT(blocked_channels);

bool shm_busy(void) {
    return !list_empty(&blocked_channels);
}

/* Each streamed piece ends in a fence, so those are longer. */
static size_t piece_limit(const struct ring *ring, size_t payload) {
    if (shm_crowded()) return LARGE_PIECE;
    size_t share = round_up(payload / PIECES_PER_PAYLOAD, CACHE_LINE);
    if (ring_streams(ring)) share *= 4;
    return max_size(SMALL_PIECE, min_size(LARGE_PIECE, share));
}

static enum trial next_trial(const struct ring_writer *writer) {
    uint32_t turn = (writer->long_pieces + 1) % PIECES_PER_TRIAL;
    return turn == 0 ? TRIAL_CACHED : turn == PIECES_PER_TRIAL / 2 ? TRIAL_STREAMED : TRIAL_NONE;
}

static void publish(struct channel *channel, uint32_t cells, struct label label) {
    label.sender = (uint16_t)job.local_rank;
    ring_publish(channel->writer.ring, cells, label);
    doorbell_ring(channel->writer.doorbell);
}

static bool write_whole(struct channel *channel, const struct packet *packet) {
    struct position place;
    if (!ring_reserve(&channel->writer, 0, &place)) return false;
    struct cell *cell = ring_cell(channel->writer.ring, place.cells);
    copy_short(cell->body, packet->header, packet->header_bytes);
    buffer_read(&packet->payload, 0, cell->body + packet->header_bytes, packet->payload.bytes);
    publish(channel, place.cells,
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
        bytes >= LONG_PIECE && !packet->payload.type && !writer->shared && !shm_crowded();
    bool has_room = packet->position || packet->header_bytes <= CELL_TIME;
    enum trial trial = streamable && has_room ? next_trial(writer) : TRIAL_NONE;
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

static char *piece_at(const struct ring_writer *writer, struct position place) {
    return writer->ring->data + (place.data & (writer->data_bytes - 1));
}

static void open_payload(struct cell *cell, const void *header, size_t header_bytes, size_t total) {
    copy_short(cell->body, header, header_bytes);
    memcpy(cell->body + CELL_BODY - sizeof total, &total, sizeof total);
}

bool shm_send_piece(struct ring_writer *writer, uint8_t kind, const void *header,
                    size_t header_bytes, const void *payload, size_t bytes) {
    struct position place;
    bool streamable = bytes >= LONG_PIECE && !shm_crowded();
    if ((streamable && next_trial(writer)) || !ring_reserve(writer, (uint32_t)bytes, &place))
        return false;
    writer->long_pieces += streamable;
    if (streamable && ring_streams(writer->ring))
        copy_streaming(piece_at(writer, place), payload, bytes);
    else
        memcpy(piece_at(writer, place), payload, bytes);
    open_payload(ring_cell(writer->ring, place.cells), header, header_bytes, bytes);
    ring_publish(writer->ring, place.cells,
                 (struct label){.form = CELL_FIRST, .kind = kind, .bytes = (uint16_t)bytes});
    doorbell_ring(writer->doorbell);
    return true;
}

static bool write_pieces(struct channel *channel, struct packet *packet) {
    struct ring_writer *writer = &channel->writer;
    size_t total = packet->payload.bytes, limit = piece_limit(writer->ring, total);
    while (packet->position < total) {
        uint32_t bytes = (uint32_t)min_size(total - packet->position, limit);
        struct position place;
        if (!ring_reserve(writer, bytes, &place)) return false;
        char *piece = piece_at(writer, place);
        struct cell *cell = ring_cell(writer->ring, place.cells);
        struct label label = {.detail = fill_piece(writer, cell, piece, packet, bytes),
                              .form = CELL_MORE,
                              .kind = packet->kind,
                              .bytes = (uint16_t)bytes};
        if (packet->position == 0) {
            open_payload(cell, packet->header, packet->header_bytes, total);
            label.form = CELL_FIRST;
        }
        publish(channel, place.cells, label);
        packet->position += bytes;
    }
    return true;
}

static bool write_packet(struct channel *channel, struct packet *packet) {
    if (packet->header_bytes + packet->payload.bytes <= CELL_BODY)
        return write_whole(channel, packet);
    return write_pieces(channel, packet);
}

/* Sends by the short cut would be missing from the ledger. */
static void offer_short_cut(struct channel *channel) {
    if (!channel->writer.shared && !job.keeps_ledger) channel->link->ring = &channel->writer;
}

/* The last cell in the inbox tells the reader where to go on, which keeps the order. */
static void move_to_pair_ring(struct channel *channel) {
    struct desk *desk = segment_desk(channel->local_rank);
    uint32_t limit = shm_crowded() ? CROWDED_PAIR_RINGS : PAIR_RINGS;
    struct position place;
    channel->inbox_packets = 0;
    if (atomic_load(&desk->rings_claimed) >= limit || !ring_reserve(&channel->writer, 0, &place))
        return;
    uint32_t number = atomic_fetch_add(&desk->rings_claimed, 1);
    publish(channel, place.cells,
            (struct label){.form = CELL_SWITCH, .kind = (uint8_t)min_size(number, PAIR_RINGS)});
    if (number >= PAIR_RINGS) return;
    segment_prefault(segment_pair_ring(channel->local_rank, number), sizeof(struct ring));
    channel->writer = (struct ring_writer){.ring = segment_pair_ring(channel->local_rank, number),
                                           .data_bytes = pair_ring_data(number),
                                           .doorbell = &desk->doorbell};
    offer_short_cut(channel);
}

bool shm_post(struct link *link, struct packet *packet) {
    struct channel *channel = link->state;
    if (LIKELY(list_empty(&channel->queue))) {
        if (channel->writer.shared && ++channel->inbox_packets > PACKETS_BEFORE_OWN_RING)
            move_to_pair_ring(channel);
        if (LIKELY(write_packet(channel, packet))) return true;
        link->ring = NULL; /* The short cut would overtake the queue. */
        if (list_empty(&channel->blocked)) list_append(&blocked_channels, &channel->blocked);
        shm_host->needs_polling();
    }
    list_append(&channel->queue, &packet->queue);
    return false;
}

static bool push_queue(struct channel *channel) {
    bool moved = false;
    while (!list_empty(&channel->queue)) {
        struct packet *packet = CONTAINER_OF(channel->queue.next, struct packet, queue);
        size_t before = packet->position;
        if (!write_packet(channel, packet)) {
            if (packet->position != before) return true;
            waiters_join(&channel->writer.ring->writers);
            if (!atomic_load(&segment_desk(channel->local_rank)->closed)) return moved;
        }
        list_remove(&packet->queue);
        packet->sent(packet);
        moved = true;
    }
    list_remove(&channel->blocked);
    offer_short_cut(channel);
    return moved;
}

bool shm_push_queues(void) {
    bool moved = false;
    LIST_FOR_EACH (node, &blocked_channels)
        moved |= push_queue(CONTAINER_OF(node, struct channel, blocked));
    return moved;
}
