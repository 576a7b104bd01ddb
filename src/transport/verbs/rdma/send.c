/* The sending half: cuts packets into fragments, and posts them as buffers and credits allow. */
#include "base/error.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "transport/burst.h"
#include "transport/verbs/rdma/state.h"

/* So many short packets are copied aside, so that a first send need not wait for a busy peer. */
enum { COPIES_WHILE_DIALLING = 64 };

void send_request(struct connection *connection, struct slot *slot, struct ibv_send_wr *request) {
    struct peer_queue *queue = &connection->queues[slot->queue];
    request->wr_id = (uintptr_t)slot;
    request->num_sge = 1;
    request->send_flags |= IBV_SEND_SIGNALED;
    request->qp_type.xrc.remote_srqn = queue->remote_queue;
    slot->connection = connection;
    assert(queue->room);
    queue->room--;
    connection->in_flight++;
    struct ibv_send_wr *refused;
    int cause = ibv_post_send(queue->queue_pair, request, &refused);
    if (UNLIKELY(cause))
        fatal("%s refused a send to %s: %s", connection->own->port->name,
              connection_describe(connection), strerror(cause));
}

/* A peer that computes holds up what is sent to it, so the last quarter of the buffers is kept for
 * peers that have none. */
struct slot *send_take_slot(struct connection *connection, int index, enum slot_use use) {
    struct pool *sends = &connection->own->queues[index].sends;
    uint32_t room = connection->queues[index].room;
    if (!room || sends->free_count <= (room < verbs.sizing.depths[index] ? sends->total / 4 : 0))
        return NULL;
    struct slot *slot = pool_take_slot(sends);
    slot->use = (uint8_t)use;
    slot->queue = (uint8_t)index;
    return slot;
}

/* The same, and starts a fragment in it. */
static struct slot *begin(struct connection *connection, int index, bool is_control) {
    struct peer_queue *queue = &connection->queues[index];
    struct slot *slot = send_take_slot(connection, index, SLOT_SEND);
    if (!slot) return NULL;
    uint16_t credits = (uint16_t)queue->owed;
    *(struct fragment *)slot->data =
        (struct fragment){.sender = (uint32_t)job.rank,
                          .is_control = is_control,
                          .ring_credits = (uint8_t)connection->ring.owed,
                          .queue = (uint16_t)index,
                          .credits = credits};
    queue->owed = connection->ring.owed = 0;
    return slot;
}

/* The same for a numbered fragment, on the first queue that takes so much payload. */
static struct slot *begin_numbered(struct connection *connection, size_t payload) {
    int index = 0;
    while (verbs.shapes[index].size < payload) index++;
    bool needs_credit = verbs.shapes[index].type == QUEUE_PER_PEER;
    if (needs_credit && !connection->queues[index].credits) return NULL;
    struct slot *slot = begin(connection, index, false);
    if (!slot) return NULL;
    connection->queues[index].credits -= needs_credit;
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
    if (connection->far_ring.credits && !((struct fragment *)slot->data)->is_control &&
        data.length + sizeof(struct trailer) <= verbs.ring_slot_bytes)
        data.length = put_in_ring(connection, slot, data.length, &request);
    if (data.length <= verbs.inline_bytes) request.send_flags = IBV_SEND_INLINE;
    send_request(connection, slot, &request);
}

static bool send_fragment(struct link *link, struct packet *packet) {
    struct connection *connection = link->state;
    if (UNLIKELY(connection->state != CONNECTION_OPEN))
        return connection->state == CONNECTION_CLOSED && fragment_drop(link, packet);
    size_t bytes = min_size(frame_payload_left(packet), verbs.fragment_bytes);
    if (settings.verbs_rndv_eager_limit >= 0 && !packet->position &&
        packet->payload.bytes > link->eager_limit)
        bytes = min_size(bytes, (size_t)settings.verbs_rndv_eager_limit);
    struct slot *slot = begin_numbered(connection, bytes);
    if (slot)
        finish(connection, slot, frame_cut(((struct fragment *)slot->data)->body, packet, bytes));
    return slot;
}

static bool send_control(struct connection *connection) {
    struct slot *slot = begin(connection, 0, true);
    if (!slot) return false;
    struct control *control = (struct control *)((struct fragment *)slot->data)->body;
    *control = (struct control){.goodbye = connection->said_goodbye};
    if (connection->ring.area && !connection->ring.announced) {
        control->ring_address = (uintptr_t)connection->ring.area->region->addr;
        control->ring_key = connection->ring.area->region->rkey;
        connection->ring.announced = true;
    }
    for (int index = 0; index < verbs.queue_count; index++) {
        control->credits[index] = (uint16_t)connection->queues[index].owed;
        connection->queues[index].owed = 0;
    }
    connection->control_due = false;
    finish(connection, slot, sizeof *control);
    return true;
}

void send_later(struct connection *connection) {
    if (list_empty(&connection->pending))
        list_append(&connection->own->pending, &connection->pending);
}

void send_when_able(struct connection *connection) {
    send_later(connection);
    if (connection->state != CONNECTION_UNUSED) return;
    pairs_create(connection);
    datagrams_call(connection);
}

void send_control_later(struct connection *connection) {
    connection->control_due = true;
    send_later(connection);
}

/* True if nothing is left to post. */
static bool serve(struct connection *connection) {
    if (connection->state < CONNECTION_OPEN) return false;
    bool open = connection->state == CONNECTION_OPEN;
    bool pushed = rdma_push(connection);
    if (open && connection->control_due && !send_control(connection)) return false;
    frame_push(&connection->packets, connection->link, send_fragment);
    return pushed && list_empty(&connection->packets);
}

void send_pending(struct verbs_endpoint *own) {
    struct list due;
    list_move(&due, &own->pending);
    LIST_DRAIN (struct connection, connection, &due, pending)
        if (!serve(connection)) send_later(connection);
    /* The next round starts with another, so that none gets all the buffers that come free. */
    struct list *first = list_pop(&own->pending, 0);
    if (first) list_append(&own->pending, first);
}

bool verbs_post(struct link *link, struct packet *packet) {
    struct connection *connection = link->state;
    bool copied = UNLIKELY(connection->state < CONNECTION_OPEN) &&
                  connection->copies < COPIES_WHILE_DIALLING &&
                  packet->payload.bytes <= link->eager_limit;
    connection->copies += copied;
    if (frame_post(&connection->packets, link, copied ? packet_copy(packet) : packet,
                   send_fragment))
        return true;
    send_when_able(connection);
    burst_overflowed(verbs.host, link->endpoint);
    return copied;
}
