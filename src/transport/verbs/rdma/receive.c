/* The receiving half: puts fragments in order, hands them on, and keeps the queues stocked. */
#include "base/error.h"
#include "base/memory.h"
#include "boot/boot.h"
#include "transport/verbs/rdma/state.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { SHORT_PACKETS_FOR_RING = 16 };

/* A copy, because a fragment that kept its buffer could block the one that it waits for. */
struct held_fragment {
    struct list order;
    uint32_t number;
    size_t bytes;
    _Alignas(8) char fragment[];
};

static COLD _Noreturn void malformed(void) {
    fatal("a malformed fragment came over %s; check that all ranks use the same version of Sluice",
          verbs.port_name);
}

static void count_payload(struct connection *connection, size_t bytes) {
    connection->received += bytes;
    if (connection->received == connection->expected && connection->sink)
        connection->sink->filled(connection->sink);
}

static void take_payload(struct connection *connection, const char *data, size_t bytes) {
    if (bytes > connection->expected - connection->received) malformed();
    sink_write(connection->sink, connection->received, data, bytes);
    count_payload(connection, bytes);
}

/* Returns the length of the payload that comes with the header. */
static size_t check_packet(const struct fragment *fragment, size_t bytes, size_t before_header) {
    if (UNLIKELY(fragment->kind >= PACKET_KINDS || !packet_handlers[fragment->kind] ||
                 bytes < before_header + fragment->header_bytes))
        malformed();
    return bytes - before_header - fragment->header_bytes;
}

static void take_first(struct connection *connection, const struct fragment *fragment,
                       size_t bytes) {
    const char *header = fragment->body + sizeof(uint64_t);
    size_t payload_bytes = check_packet(fragment, bytes, sizeof(uint64_t));
    connection->received = 0;
    connection->expected = *(const uint64_t *)fragment->body;
    connection->sink = packet_handlers[fragment->kind](connection->link, fragment->kind, header,
                                                       NULL, connection->expected);
    take_payload(connection, header + fragment->header_bytes, payload_bytes);
}

/* `bytes` is the length of the body, here and below. */
static void take_in_turn(struct connection *connection, const struct fragment *fragment,
                         size_t bytes) {
    connection->next_in++;
    switch (fragment->type) {
    case FRAGMENT_WHOLE:
        packet_deliver(connection->link, fragment->kind, fragment->body,
                       fragment->body + fragment->header_bytes, check_packet(fragment, bytes, 0));
        break;
    case FRAGMENT_FIRST: take_first(connection, fragment, bytes); break;
    case FRAGMENT_MORE: take_payload(connection, fragment->body, bytes); break;
    case FRAGMENT_CHUNK:
        connection->chunk = *(const struct chunk *)fragment->body;
        if (connection->chunk.bytes > connection->expected - connection->received) malformed();
        verbs.transfers++;
        send_later(connection);
        break;
    default: malformed();
    }
}

static struct held_fragment *held_at(struct list *node) {
    return CONTAINER_OF(node, struct held_fragment, order);
}

static bool is_due(const struct connection *connection, uint32_t number) {
    return number == connection->next_in && !connection->chunk.bytes;
}

static void take_held(struct connection *connection) {
    LIST_FOR_EACH (node, &connection->held) {
        struct held_fragment *held = held_at(node);
        if (!is_due(connection, held->number)) return;
        list_remove(node);
        take_in_turn(connection, (struct fragment *)held->fragment, held->bytes);
        free(held);
    }
}

static void hold(struct connection *connection, const struct fragment *fragment, size_t bytes) {
    struct held_fragment *held =
        must_have(allocate_bytes(sizeof *held + sizeof *fragment + bytes, "early fragments"));
    held->number = fragment->number;
    held->bytes = bytes;
    memcpy(held->fragment, fragment, sizeof *fragment + bytes);
    struct list *before = connection->held.previous;
    while (before != &connection->held && (int32_t)(held_at(before)->number - held->number) > 0)
        before = before->previous;
    list_append(before->next, &held->order);
}

void receive_drop_held(struct connection *connection) {
    LIST_FOR_EACH (node, &connection->held) free(held_at(node));
}

void receive_resume(struct connection *connection, size_t bytes) {
    count_payload(connection, bytes);
    take_held(connection);
}

static void take_control(struct connection *connection, const struct control *control) {
    for (int lane = 0; lane < verbs.lane_count; lane++)
        connection->lanes[lane].credits += control->credits[lane];
    if (control->ring_address) {
        connection->far_ring.address = control->ring_address;
        connection->far_ring.key = control->ring_key;
        connection->far_ring.credits = RING_SLOTS;
    }
    send_offers_read(connection, control->chunks_read);
    if (!control->goodbye) return;
    connection_ended(connection);
    notes_call(connection); /* In case the queue pairs are gone before they have acknowledged it. */
}

static void take_fragment(struct connection *connection, const struct fragment *fragment,
                          size_t bytes) {
    if (UNLIKELY(fragment->lane >= verbs.lane_count)) malformed();
    connection->lanes[fragment->lane].credits += fragment->credits;
    connection->far_ring.credits += fragment->ring_credits;
    if (fragment->type == FRAGMENT_CONTROL) {
        take_control(connection, (const struct control *)fragment->body);
    } else if (UNLIKELY(verbs.closing)) {
        return;
    } else if (LIKELY(is_due(connection, fragment->number))) {
        take_in_turn(connection, fragment, bytes);
        take_held(connection);
    } else {
        hold(connection, fragment, bytes);
    }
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
    size_t bytes = trailer->bytes;
    if (bytes < sizeof(struct fragment) || bytes > verbs.ring_slot_bytes - sizeof *trailer)
        malformed();
    take_fragment(connection, (struct fragment *)(end - round_up(bytes, 8)),
                  bytes - sizeof(struct fragment));
    connection->ring.position++;
    if (++connection->ring.owed >= RING_SLOTS / 2) send_control_later(connection);
    return true;
}

bool receive_from_rings(void) {
    bool moved = false;
    LIST_FOR_EACH (node, &verbs.rings)
        moved |= take_from_ring(CONTAINER_OF(node, struct connection, ring.all));
    return moved;
}

static COLD void give_ring(struct connection *connection) {
    if (!pairs_write_in_order(connection)) return;
    verbs.rings_left--;
    connection->ring.area = area_new(0, area_bytes(RING_SLOTS, verbs.ring_slot_bytes),
                                     IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
    if (!connection->ring.area) return;
    list_append(&verbs.rings, &connection->ring.all);
    send_control_later(connection);
}

/* With more than `low` buffers posted or owed, a sender is never left without credit. */
static void restock_per_peer(struct connection *connection, int index, bool took_credit) {
    const struct queue *shape = &verbs.lanes[index].shape;
    struct lane *lane = &connection->lanes[index];
    lane->consumed += took_credit;
    if (lane->receives.free_count < shape->count - shape->low) return;
    pool_post_receives(&lane->receives);
    lane->owed += lane->consumed;
    lane->consumed = 0;
    if (lane->owed >= shape->window || lane->owed > shape->low) send_control_later(connection);
}

static void restock_shared(int lane) {
    struct queue *shape = &verbs.lanes[lane].shape;
    struct pool *pool = &verbs.lanes[lane].receives;
    bool grows = pool->total < shape->count &&
                 (uint64_t)++verbs.lanes[lane].backlog + shape->limit >= pool->total;
    if (UNLIKELY(grows) &&
        !pool_grow(pool, queue_grown(shape, pool->total) - pool->total, SLOT_RECEIVE)) {
        shape->low = (uint32_t)((uint64_t)shape->low * pool->total / shape->count);
        shape->count = pool->total; /* It will have to do. */
    }
    /* A pool that is not full yet keeps the same proportion posted. */
    if ((uint64_t)(pool->total - pool->free_count) * shape->count <=
            (uint64_t)shape->low * pool->total ||
        grows)
        pool_post_receives(pool);
}

void receive_completed(struct slot *slot, const struct ibv_wc *completion) {
    const struct fragment *fragment = (const struct fragment *)slot->data;
    bool in_ring = completion->opcode == IBV_WC_RECV_RDMA_WITH_IMM;
    uint32_t sender = in_ring ? completion->imm_data : fragment->sender;
    struct connection *connection = sender < (uint32_t)job.size ? verbs.by_rank[sender] : NULL;
    if (UNLIKELY(!connection ||
                 (in_ring ? !connection->ring.area : completion->byte_len < sizeof *fragment)))
        malformed();
    if (UNLIKELY(connection->state == CONNECTION_READY)) connection_opened(connection);
    if (in_ring) {
        while (take_from_ring(connection)) {
        }
    } else {
        take_fragment(connection, fragment, completion->byte_len - sizeof *fragment);
        if (verbs.rings_left && !connection->ring.area && !verbs.closing &&
            fragment->type == FRAGMENT_WHOLE && completion->byte_len < verbs.ring_slot_bytes &&
            ++connection->ring.short_packets == SHORT_PACKETS_FOR_RING)
            give_ring(connection);
    }
    bool took_credit = in_ring || fragment->type != FRAGMENT_CONTROL;
    slot_release(slot);
    if (slot->pool->shared_queue)
        restock_shared(slot->pool->lane);
    else
        restock_per_peer(connection, slot->pool->lane, took_credit);
}
