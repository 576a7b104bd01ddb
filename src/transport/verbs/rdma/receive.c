/* The receiving half: checks fragments, hands them on, and keeps the queues stocked. */
#include "base/error.h"
#include "boot/boot.h"
#include "transport/verbs/rdma/state.h"

enum { SHORT_PACKETS_FOR_RING = 16 };

/* False if more comes back than was ever out. */
static bool take_credits(struct connection *connection, int index, uint32_t credits) {
    return (connection->queues[index].credits += credits) <= verbs.shapes[index].count;
}

static bool take_control(struct connection *connection, const struct control *control) {
    for (int index = 0; index < verbs.queue_count; index++)
        if (!take_credits(connection, index, control->credits[index])) return false;
    if (control->ring_address) {
        connection->far_ring.address = control->ring_address;
        connection->far_ring.key = control->ring_key;
        connection->far_ring.credits = RING_SLOTS;
    }
    if (!control->goodbye) return true;
    connection_ended(connection);
    datagrams_call(connection); /* The queue pairs may go before they have acknowledged it. */
    return true;
}

static bool take_checked(struct connection *connection, const struct fragment *fragment,
                         size_t bytes) {
    if (bytes < sizeof *fragment || fragment->queue >= verbs.queue_count ||
        !take_credits(connection, fragment->queue, fragment->credits) ||
        (connection->far_ring.credits += fragment->ring_credits) >
            (connection->far_ring.address ? RING_SLOTS : 0))
        return false;
    bytes -= sizeof *fragment;
    if (fragment->is_control)
        return bytes == sizeof(struct control) &&
               take_control(connection, (const struct control *)fragment->body);
    return verbs.closing || sequence_take(&connection->in, connection->link, fragment->number,
                                          fragment->body, bytes);
}

static void take_fragment(struct connection *connection, const struct fragment *fragment,
                          size_t bytes) {
    if (UNLIKELY(!connection->link->failed && !take_checked(connection, fragment, bytes)))
        connection_failed(connection, FRAME_MALFORMED_TEXT);
}

static bool take_from_ring(struct connection *connection) {
    uint32_t position = connection->ring.position;
    char *end = (char *)connection->ring.area->region->addr +
                (position % RING_SLOTS + 1) * verbs.ring_slot_bytes - sizeof(struct trailer);
    struct trailer *trailer = (struct trailer *)end;
    /* A peer gets a ring only if the device writes the last byte last. */
    if (atomic_load_explicit((_Atomic uint8_t *)&trailer->lap, memory_order_acquire) !=
        ring_lap(position))
        return false;
    size_t bytes = trailer->bytes <= verbs.ring_slot_bytes - sizeof *trailer ? trailer->bytes : 0;
    take_fragment(connection, (struct fragment *)(end - round_up(bytes, 8)), bytes);
    connection->ring.position++;
    if (++connection->ring.owed >= RING_SLOTS / 2) send_control_later(connection);
    return true;
}

bool receive_from_rings(struct verbs_endpoint *own) {
    bool moved = false;
    LIST_FOR_EACH (node, &own->rings)
        moved |= take_from_ring(CONTAINER_OF(node, struct connection, ring.all));
    return moved;
}

static COLD void give_ring(struct connection *connection) {
    if (!pairs_write_in_order(connection)) return;
    connection->own->rings_left--;
    connection->ring.area =
        area_new(connection->own->domain, 0, area_bytes(RING_SLOTS, verbs.ring_slot_bytes),
                 IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
    if (!connection->ring.area) return;
    list_append(&connection->own->rings, &connection->ring.all);
    send_control_later(connection);
}

/* With more than `low` buffers posted or owed, a sender is never left without credit. */
static void restock_per_peer(struct connection *connection, int index, bool took_credit) {
    const struct queue *shape = &verbs.shapes[index];
    struct peer_queue *queue = &connection->queues[index];
    queue->consumed += took_credit;
    if (queue->receives.free_count < shape->count - shape->low) return;
    pool_post_receives(&queue->receives);
    queue->owed += queue->consumed;
    queue->consumed = 0;
    if (queue->owed >= shape->window || queue->owed > shape->low) send_control_later(connection);
}

static void restock_shared(struct verbs_endpoint *own, int queue) {
    const struct queue *shape = &verbs.shapes[queue];
    struct pool *pool = &own->queues[queue].receives;
    bool grows = pool->total < shape->count && !own->queues[queue].cannot_grow &&
                 (uint64_t)++own->queues[queue].backlog + shape->limit >= pool->total;
    if (UNLIKELY(grows))
        own->queues[queue].cannot_grow =
            !pool_grow(pool, queue_grown(shape, pool->total) - pool->total, SLOT_RECEIVE);
    /* A pool that is not full yet keeps the same proportion posted. */
    if ((uint64_t)(pool->total - pool->free_count) * shape->count <=
            (uint64_t)shape->low * pool->total ||
        grows)
        pool_post_receives(pool);
}

void receive_completed(struct slot *slot, const struct ibv_wc *completion) {
    const struct fragment *fragment = (const struct fragment *)slot->data;
    struct verbs_endpoint *own = slot->pool->own;
    bool in_ring = completion->opcode == IBV_WC_RECV_RDMA_WITH_IMM;
    uint32_t sender = in_ring ? completion->imm_data : fragment->sender;
    struct connection *connection = sender < (uint32_t)job.size ? own->by_rank[sender] : NULL;
    if (UNLIKELY(!connection || (in_ring && !connection->ring.area)))
        fatal("a malformed fragment came over %s; check that all ranks use the same version of "
              "Sluice",
              own->port->name);
    if (UNLIKELY(connection->state == CONNECTION_READY)) connection_opened(connection);
    if (in_ring) {
        while (take_from_ring(connection)) {
        }
    } else {
        take_fragment(connection, fragment, completion->byte_len);
        if (own->rings_left && !connection->ring.area && !verbs.closing && !fragment->is_control &&
            completion->byte_len < verbs.ring_slot_bytes &&
            ++connection->ring.short_packets == SHORT_PACKETS_FOR_RING)
            give_ring(connection);
    }
    bool took_credit = in_ring || !fragment->is_control;
    slot_release(slot);
    if (slot->pool->shared_queue)
        restock_shared(own, slot->pool->queue);
    else
        restock_per_peer(connection, slot->pool->queue, took_credit);
}
