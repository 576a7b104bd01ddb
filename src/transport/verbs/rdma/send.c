/* The sending half: cuts packets into fragments, and posts them as buffers and credits allow. */
#include "base/error.h"
#include "base/memory.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "transport/burst.h"
#include "transport/verbs/rdma/state.h"

/* So many short packets are copied aside, so that a first send need not wait for a busy peer. */
enum { COPIES_WHILE_DIALLING = 64 };

/* A packet's position is 0 until its first fragment has gone, and then this plus the bytes gone. */
enum { BEGUN = 1 };

void send_request(struct connection *connection, struct slot *slot, struct ibv_send_wr *request) {
    struct lane *lane = &connection->lanes[slot->lane];
    request->wr_id = (uintptr_t)slot;
    request->num_sge = 1;
    request->send_flags |= IBV_SEND_SIGNALED;
    request->qp_type.xrc.remote_srqn = lane->remote_queue;
    slot->connection = connection;
    lane->room--;
    connection->in_flight++;
    struct ibv_send_wr *refused;
    int cause = ibv_post_send(lane->queue_pair, request, &refused);
    if (UNLIKELY(cause))
        fatal("%s refused a send to %s: %s", verbs.port_name, connection_describe(connection),
              strerror(cause));
}

/* Takes a buffer and starts a fragment in it. NULL if there is none, or no room to post it. */
static struct slot *begin(struct connection *connection, int index, enum fragment_type type) {
    struct lane *lane = &connection->lanes[index];
    if (!lane_is_free(connection, index)) return NULL;
    struct slot *slot = pool_take_slot(&verbs.lanes[index].sends);
    slot->use = SLOT_SEND;
    slot->lane = (uint8_t)index;
    uint16_t credits = (uint16_t)lane->owed;
    *(struct fragment *)slot->data =
        (struct fragment){.sender = (uint32_t)job.rank,
                          .type = (uint8_t)type,
                          .ring_credits = (uint8_t)connection->ring.owed,
                          .lane = (uint16_t)index,
                          .credits = credits};
    lane->owed = connection->ring.owed = 0;
    return slot;
}

/* The same for a numbered fragment, on the first lane that takes so much payload. */
static struct slot *begin_numbered(struct connection *connection, size_t payload,
                                   enum fragment_type type) {
    int index = 0;
    while (verbs.lanes[index].shape.size < payload) index++;
    bool needs_credit = verbs.lanes[index].shape.type == QUEUE_PER_PEER;
    if (needs_credit && !connection->lanes[index].credits) return NULL;
    struct slot *slot = begin(connection, index, type);
    if (!slot) return NULL;
    connection->lanes[index].credits -= needs_credit;
    ((struct fragment *)slot->data)->number = connection->next_out++;
    return slot;
}

/* The immediate data gives the peer a completion too. It does not wait for that while it polls the
 * ring, but nothing else could wake it. Returns the bytes to write. */
static uint32_t put_in_ring(struct connection *connection, struct slot *slot, uint32_t bytes,
                            struct ibv_send_wr *request) {
    uint32_t position = connection->far_ring.position++, padded = (uint32_t)round_up(bytes, 8);
    uint32_t total = padded + sizeof(struct trailer);
    connection->far_ring.credits--;
    *(struct trailer *)(slot->data + padded) =
        (struct trailer){.bytes = bytes, .lap = ring_lap(position)};
    request->opcode = IBV_WR_RDMA_WRITE_WITH_IMM;
    request->imm_data = (uint32_t)job.rank;
    request->wr.rdma.rkey = connection->far_ring.key;
    request->wr.rdma.remote_addr =
        connection->far_ring.address + (position % RING_SLOTS + 1) * verbs.ring_slot_bytes - total;
    return total;
}

static void finish(struct connection *connection, struct slot *slot, size_t body_bytes) {
    struct ibv_sge data = {(uintptr_t)slot->data, (uint32_t)(sizeof(struct fragment) + body_bytes),
                           slot->key};
    struct ibv_send_wr request = {.sg_list = &data, .opcode = IBV_WR_SEND};
    if (connection->far_ring.credits && ((struct fragment *)slot->data)->type == FRAGMENT_WHOLE &&
        data.length + sizeof(struct trailer) <= verbs.ring_slot_bytes)
        data.length = put_in_ring(connection, slot, data.length, &request);
    if (data.length <= verbs.inline_bytes) request.send_flags = IBV_SEND_INLINE;
    send_request(connection, slot, &request);
}

static bool suits_rdma(const struct buffer *payload) {
    return payload->bytes >= settings.verbs_rdma_threshold && !payload->type && verbs.chunk_bytes;
}

static bool send_first(struct connection *connection, struct packet *packet) {
    size_t total = packet->payload.bytes, bytes = min_size(total, verbs.fragment_bytes);
    connection->copying = !suits_rdma(&packet->payload);
    if (!connection->copying)
        bytes =
            min_size(bytes, (size_t)verbs.sizing.parameters.at[PARAMETER_RNDV_EAGER_LIMIT].value);
    struct slot *slot =
        begin_numbered(connection, bytes, bytes == total ? FRAGMENT_WHOLE : FRAGMENT_FIRST);
    if (!slot) return false;
    struct fragment *fragment = (struct fragment *)slot->data;
    fragment->kind = packet->kind;
    fragment->header_bytes = packet->header_bytes;
    char *end = fragment->body;
    if (bytes < total) end = mempcpy(end, &(uint64_t){total}, sizeof(uint64_t));
    end = mempcpy(end, packet->header, packet->header_bytes);
    buffer_read(&packet->payload, 0, end, bytes);
    finish(connection, slot, (size_t)(end - fragment->body) + bytes);
    packet->position = BEGUN + bytes;
    return true;
}

static bool send_more(struct connection *connection, struct packet *packet) {
    size_t offset = packet->position - BEGUN;
    size_t bytes = min_size(packet->payload.bytes - offset, verbs.fragment_bytes);
    struct slot *slot = begin_numbered(connection, bytes, FRAGMENT_MORE);
    if (!slot) return false;
    buffer_read(&packet->payload, offset, ((struct fragment *)slot->data)->body, bytes);
    finish(connection, slot, bytes);
    packet->position += bytes;
    return true;
}

static bool can_offer(const struct connection *connection) {
    return connection->offers_made - connection->offers_read < OFFERS_MAX &&
           lane_is_free(connection, 0) &&
           (connection->lanes[0].credits || verbs.lanes[0].shape.type != QUEUE_PER_PEER);
}

/* Memory that cannot be registered is copied. */
static bool send_offer(struct connection *connection, struct packet *packet) {
    if (!can_offer(connection)) return false;
    size_t offset = packet->position - BEGUN;
    size_t bytes = min_size(packet->payload.bytes - offset, verbs.chunk_bytes);
    char *data = packet->payload.base + offset;
    struct ibv_mr *region = device_borrow(data, bytes, IBV_ACCESS_REMOTE_READ);
    connection->copying = !region;
    if (!region) return true;
    struct slot *slot = must_have(begin_numbered(connection, 0, FRAGMENT_CHUNK));
    *(struct chunk *)((struct fragment *)slot->data)->body =
        (struct chunk){(uintptr_t)data, region->rkey, (uint32_t)bytes};
    finish(connection, slot, sizeof(struct chunk));
    connection->offers[connection->offers_made++ % OFFERS_MAX] =
        (struct offer){.region = region, .packet = packet};
    verbs.transfers++;
    packet->position += bytes;
    return true;
}

/* True once every fragment has been posted. */
static bool push(struct connection *connection, struct packet *packet) {
    if (!packet->position && !send_first(connection, packet)) return false;
    while (packet->position - BEGUN < packet->payload.bytes)
        if (!(connection->copying ? send_more(connection, packet) : send_offer(connection, packet)))
            return false;
    return true;
}

/* For a packet that is all posted: true if the peer has yet to read some, and that will end it. */
static bool leave_to_offer(struct connection *connection, struct packet *packet) {
    if (LIKELY(connection->offers_made == connection->offers_read)) return false;
    struct offer *newest = &connection->offers[(connection->offers_made - 1) % OFFERS_MAX];
    if (newest->packet != packet) return false;
    newest->last = true;
    return true;
}

void send_offers_read(struct connection *connection, uint32_t count) {
    for (; count && connection->offers_read != connection->offers_made; count--) {
        struct offer offer = connection->offers[connection->offers_read++ % OFFERS_MAX];
        device_return(offer.region);
        verbs.transfers--;
        if (offer.last) offer.packet->sent(offer.packet);
    }
}

static bool send_control(struct connection *connection) {
    struct slot *slot = begin(connection, 0, FRAGMENT_CONTROL);
    if (!slot) return false;
    struct control *control = (struct control *)((struct fragment *)slot->data)->body;
    *control = (struct control){.chunks_read = connection->chunks_read,
                                .goodbye = connection->said_goodbye};
    if (connection->ring.area && !connection->ring.announced) {
        control->ring_address = (uintptr_t)connection->ring.area->region->addr;
        control->ring_key = connection->ring.area->region->rkey;
        connection->ring.announced = true;
    }
    for (int index = 0; index < verbs.lane_count; index++) {
        control->credits[index] = (uint16_t)connection->lanes[index].owed;
        connection->lanes[index].owed = 0;
    }
    connection->chunks_read = 0;
    connection->control_due = false;
    finish(connection, slot, sizeof *control);
    return true;
}

void send_later(struct connection *connection) {
    if (list_empty(&connection->pending)) list_append(&verbs.pending, &connection->pending);
}

void send_control_later(struct connection *connection) {
    connection->control_due = true;
    send_later(connection);
}

/* True if nothing is left to post. */
static bool serve(struct connection *connection) {
    if (connection->state < CONNECTION_OPEN) return false;
    bool open = connection->state == CONNECTION_OPEN;
    if (!open) send_offers_read(connection, OFFERS_MAX);
    if (open && !read_start(connection)) return false;
    if (open && connection->control_due && !send_control(connection)) return false;
    while (!list_empty(&connection->queue)) {
        struct packet *packet = CONTAINER_OF(connection->queue.next, struct packet, queue);
        if (open && !push(connection, packet)) return false;
        list_remove(&packet->queue);
        if (!leave_to_offer(connection, packet)) packet->sent(packet);
    }
    return true;
}

void send_pending(void) {
    static struct list marker;
    list_append(&verbs.pending, &marker);
    while (verbs.pending.next != &marker) {
        struct connection *connection =
            CONTAINER_OF(verbs.pending.next, struct connection, pending);
        list_remove(&connection->pending);
        if (!serve(connection)) send_later(connection);
    }
    list_remove(&marker);
    /* The next round starts with another, so that none gets all the buffers that come free. */
    struct list *first = verbs.pending.next;
    if (first == &verbs.pending) return;
    list_remove(first);
    list_append(&verbs.pending, first);
}

static NOINLINE bool enqueue(struct connection *connection, struct packet *packet) {
    if (connection->state == CONNECTION_CLOSED) return true;
    bool copied = connection->state != CONNECTION_OPEN &&
                  connection->copies < COPIES_WHILE_DIALLING &&
                  packet->payload.bytes <= connection->link->eager_limit;
    connection->copies += copied;
    list_append(&connection->queue, &(copied ? packet_copy(packet) : packet)->queue);
    send_later(connection);
    if (connection->state == CONNECTION_UNUSED) {
        pairs_create(connection);
        notes_call(connection);
    }
    burst_overflowed(verbs.host);
    return copied;
}

bool verbs_post(struct link *link, struct packet *packet) {
    struct connection *connection = link->state;
    if (UNLIKELY(connection->state != CONNECTION_OPEN || !list_empty(&connection->queue) ||
                 !push(connection, packet)))
        return enqueue(connection, packet);
    if (LIKELY(!leave_to_offer(connection, packet))) return true;
    verbs.host->needs_polling();
    return false;
}
