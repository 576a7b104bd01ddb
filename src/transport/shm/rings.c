/* Who has a rank's pair rings. A sender earns one by using the inbox. When none is left, the reader
 * recalls those that lie idle. Only its writer knows that a ring is not being written, so the
 * writer gives it back, and does so only while it is empty, which keeps the order. */
#include "base/memory.h"
#include "boot/boot.h"
#include "transport/shm/connection.h"

#include <stdlib.h>

/* A pair ring costs its reader memory and a load at every poll. With few processors, those loads
 * miss the cache after every switch, and few contend for an inbox. */
static uint32_t rings_on_offer(void) {
    enum { CROWDED_PAIR_RINGS = 4 };
    return host_is_crowded() ? (1U << CROWDED_PAIR_RINGS) - 1 : UINT32_MAX >> (32 - PAIR_RINGS);
}

/* A ring goes on from where its last writer left it. */
static struct position position_reached(struct ring *ring) {
    return position_of(atomic_load_explicit(&ring->consumed, memory_order_acquire));
}

/* Ranks that share processors share caches too, and have less memory to spare. */
static struct shuttles *shuttles_of(struct shm_connection *connection) {
    return host_is_crowded() ? NULL : &connection->shuttles;
}

void shm_use_inbox(struct shm_connection *connection) {
    struct ring *inbox = segment_inbox(connection->link->local_rank, connection->link->endpoint);
    connection->link->ring = NULL;
    connection->inbox_packets = 0;
    connection->writer = (struct ring_writer){.ring = inbox,
                                              .shared = true,
                                              .guarded = job.survives,
                                              .data_bytes = segment_layout.inbox_data,
                                              .doorbell = &inbox->doorbell};
}

/* The last cell in the inbox tells the reader where to go on. */
void shm_claim_ring(struct shm_connection *connection) {
    _Atomic uint32_t *claimed = &segment_entry(connection->link->local_rank)->rings_claimed;
    uint32_t vacant = ~*claimed & rings_on_offer();
    struct position place;
    connection->inbox_packets = 0;
    if (!vacant || !ring_reserve(&connection->writer, 0, &place)) return;
    uint32_t number = (uint32_t)__builtin_ctz(vacant);
    if (atomic_fetch_or(claimed, 1U << number) >> number & 1) number = PAIR_RINGS;
    shm_publish(connection, place.cells,
                (struct label){.form = CELL_SWITCH, .kind = (uint8_t)number});
    if (number == PAIR_RINGS) return;
    struct ring *ring = segment_pair_ring(connection->link->local_rank, number);
    segment_prefault(ring, sizeof *ring);
    connection->writer = (struct ring_writer){.ring = ring,
                                              .next = position_reached(ring),
                                              .consumed = position_reached(ring),
                                              .data_bytes = pair_ring_data(number),
                                              .doorbell = connection->writer.doorbell,
                                              .shuttles = shuttles_of(connection)};
    shm_offer_short_cut(connection);
}

void shm_follow_to_ring(struct shm_connection *connection, uint32_t number) {
    if (number >= PAIR_RINGS) return; /* Another sender was first. */
    struct shm_source *source = shm_endpoints[connection->link->endpoint].sources_end++;
    struct ring *ring = segment_pair_ring(job.local_rank, number);
    segment_prefault(ring, sizeof *ring);
    *source = (struct shm_source){
        .reader = {ring, position_reached(ring), pair_ring_data(number), shuttles_of(connection)},
        .connection = connection,
        .number = (uint8_t)number,
        .cells_seen = position_reached(ring).cells - 1};
    connection->link->return_ring = &source->reader;
}

static void send_signal(struct link *link, uint8_t kind) {
    struct packet *packet = must_allocate_bytes(sizeof *packet, "control packets");
    *packet = (struct packet){.sent = packet_free, .kind = kind};
    if (shm_post(link, packet)) free(packet);
}

void shm_recall_idle_rings(struct shm_endpoint *endpoint) {
    bool is_short = !(~own_entry->rings_claimed & rings_on_offer());
    for (struct shm_source *source = endpoint->sources + 1; source < endpoint->sources_end;
         source++) {
        bool is_idle = source->cells_seen == source->reader.next.cells;
        if (is_short && is_idle && !source->recalled)
            send_signal(source->connection->link, PACKET_RING_RECALL);
        source->recalled = is_idle && (is_short || source->recalled);
        source->cells_seen = source->reader.next.cells;
    }
}

static void give_back(struct shm_connection *connection) {
    const struct ring_writer *writer = &connection->writer;
    if (writer->shared || !list_empty(&connection->queue) ||
        position_reached(writer->ring).cells != writer->next.cells)
        return;
    shm_use_inbox(connection);
    send_signal(connection->link, PACKET_RING_RETURN);
}

void shm_take_ring_back(struct link *link) {
    struct shm_source *source = CONTAINER_OF(link->return_ring, struct shm_source, reader);
    atomic_fetch_and(&own_entry->rings_claimed, ~(1U << source->number));
    *source = *--shm_endpoints[link->endpoint].sources_end;
    source->connection->link->return_ring = &source->reader;
    link->return_ring = NULL;
}

struct sink *shm_ring_signal_arrived(struct link *from, uint8_t kind, const void *header,
                                     const void *payload, size_t bytes) {
    (void)header, (void)payload, (void)bytes;
    if (from->transport == &shm_transport && kind == PACKET_RING_RECALL)
        give_back(from->state);
    else if (from->return_ring)
        shm_take_ring_back(from);
    return NULL;
}
