/* Regions, and RDMA on a peer's. Local memory is registered piece by piece if that is possible and
 * pays, and otherwise goes through a send buffer. */
#include "transport/verbs/rdma/state.h"

#include <unistd.h>

/* For each connection: one is registered while the other moves. */
enum { MOST_PINNED = 2 };

static size_t pinned_by(size_t bytes) {
    return bytes + 2 * (size_t)getpagesize();
}

/* Windows may have what the limit leaves when all endpoints have all that they can take. */
static size_t room_for_windows(void) {
    const struct verbs_needs *needs = &verbs.sizing.needs;
    size_t limit = verbs_locked_limit(),
           taken = needs->rdma_bytes + needs->locked_at_most * (size_t)verbs.sizing.endpoints;
    return limit - min_size(taken, limit);
}

static bool reserve(atomic_size_t *used, size_t bytes, size_t room) {
    if (atomic_fetch_add(used, pinned_by(bytes)) + pinned_by(bytes) <= room) return true;
    *used -= pinned_by(bytes);
    return false;
}

/* There is no cache, so no registration can outlive its pages. NULL if it would pass the budget. */
static struct ibv_mr *pin(int endpoint, void *data, size_t bytes, int access, bool lasting) {
    atomic_size_t *used = lasting ? &verbs.window_bytes_used : &verbs.rdma_bytes_used;
    if (!reserve(used, bytes, lasting ? room_for_windows() : verbs.sizing.needs.rdma_bytes))
        return NULL;
    struct ibv_mr *pinned = ibv.reg_mr(verbs.endpoints[endpoint]->domain, data, bytes, access);
    if (!pinned) *used -= pinned_by(bytes);
    return pinned;
}

static void unpin(struct ibv_mr *pinned, bool lasting) {
    atomic_size_t *used = lasting ? &verbs.window_bytes_used : &verbs.rdma_bytes_used;
    assert(*used >= pinned_by(pinned->length));
    *used -= pinned_by(pinned->length);
    ibv.dereg_mr(pinned);
}

int rdma_access(unsigned kinds) {
    return (kinds & RDMA_GET ? IBV_ACCESS_REMOTE_READ : 0) |
           (kinds & RDMA_PUT ? IBV_ACCESS_REMOTE_WRITE : 0) |
           (kinds & RDMA_ATOMICS ? IBV_ACCESS_REMOTE_ATOMIC : 0);
}

/* A GPU's memory is refused unless its driver has a peer-memory module. */
bool rdma_register(struct region *region) {
    int access = rdma_access(region->allowed & verbs.facts.rdma_kinds) |
                 (region->allowed == RDMA_GET ? 0 : IBV_ACCESS_LOCAL_WRITE);
    struct ibv_mr *pinned = region->handle =
        region->memory & verbs.facts.memory_kinds
            ? pin(region->endpoint, region->base, region->bytes, access, region->lasting)
            : NULL;
    if (pinned) region->remote = (struct remote_key){(uintptr_t)region->base, pinned->rkey};
    return pinned;
}

void rdma_release(struct region *region) {
    unpin(region->handle, region->lasting);
}

static void complete(struct connection *connection, struct rdma *rdma, bool done) {
    connection->own->rdma_unfinished--;
    rdma->completed(rdma, done);
}

static struct ibv_send_wr request_for(const struct rdma *rdma) {
    uint64_t address = rdma->remote.address + rdma->position;
    uint32_t key = (uint32_t)rdma->remote.key;
    if (rdma->kind == RDMA_FETCH_ADD)
        return (struct ibv_send_wr){.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD,
                                    .wr.atomic = {address, rdma->operand, 0, key}};
    if (rdma->kind == RDMA_COMPARE_SWAP)
        return (struct ibv_send_wr){.opcode = IBV_WR_ATOMIC_CMP_AND_SWP,
                                    .wr.atomic = {address, rdma->expected, rdma->operand, key}};
    return (struct ibv_send_wr){.opcode =
                                    rdma->kind == RDMA_GET ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE,
                                .wr.rdma = {address, key}};
}

/* All of one operation's pieces take the same queue pair, and so complete in order. */
static bool post_piece(struct connection *connection, struct rdma *rdma) {
    int queue = 0;
    while (queue + 1 < verbs.queue_count && verbs.shapes[queue].size < rdma->bytes) queue++;
    char *local = (char *)rdma->local + rdma->position;
    size_t left = rdma->bytes - rdma->position, bytes = min_size(left, verbs.facts.longest_region);
    bool pins = bytes > connection->own->queues[queue].sends.buffer_bytes;
    struct slot *slot = pins && connection->rdma.pinned == MOST_PINNED
                            ? NULL
                            : send_take_slot(connection, queue, SLOT_RDMA);
    if (!slot) return false;
    struct ibv_mr *pinned = pins ? pin(connection->own->number, local, bytes,
                                       rdma->kind == RDMA_PUT ? 0 : IBV_ACCESS_LOCAL_WRITE, false)
                                 : NULL;
    struct ibv_sge place =
        pinned ? (struct ibv_sge){(uintptr_t)local, (uint32_t)bytes, pinned->lkey}
               : (struct ibv_sge){(uintptr_t)slot->data,
                                  (uint32_t)min_size(left, slot->pool->buffer_bytes), slot->key};
    struct ibv_send_wr request = request_for(rdma);
    request.sg_list = &place;
    if (!pinned && rdma->kind == RDMA_PUT) {
        memcpy(slot->data, local, place.length);
        if (place.length <= verbs.inline_bytes) request.send_flags = IBV_SEND_INLINE;
    }
    slot->piece = (__typeof__(slot->piece)){rdma, rdma->position, place.length, pinned};
    connection->rdma.in_flight++;
    connection->rdma.pinned += !!pinned;
    if ((rdma->position += place.length) == rdma->bytes) list_remove(&rdma->queue);
    send_request(connection, slot, &request);
    return true;
}

bool rdma_push(struct connection *connection) {
    struct list *waiting = &connection->rdma.waiting;
    if (connection->state == CONNECTION_CLOSED) {
        if (connection->rdma.in_flight) return true; /* Their failures will bring it back. */
        LIST_DRAIN (struct rdma, rdma, waiting, queue) complete(connection, rdma, false);
    }
    while (!list_empty(waiting))
        if (!post_piece(connection, LIST_FIRST(struct rdma, waiting, queue))) return false;
    return true;
}

/* After one request has failed, all later ones do. */
void rdma_completed(const struct slot *slot, bool done) {
    struct connection *connection = slot->connection;
    struct rdma *rdma = slot->piece.whole;
    if (slot->piece.pinned)
        unpin(slot->piece.pinned, false);
    else if (done && rdma->kind != RDMA_PUT)
        memcpy((char *)rdma->local + slot->piece.offset, slot->data, slot->piece.bytes);
    connection->rdma.in_flight--;
    connection->rdma.pinned -= !!slot->piece.pinned;
    if (!list_empty(&connection->rdma.waiting)) send_later(connection);
    if (slot->piece.offset + slot->piece.bytes == rdma->bytes) complete(connection, rdma, done);
}

enum rdma_status rdma_start(struct link *link, struct rdma *rdma) {
    struct connection *connection = link->state;
    assert(rdma->bytes && (!(rdma->kind & RDMA_ATOMICS) || rdma->bytes == sizeof(uint64_t)));
    if (!(rdma->kind & verbs.facts.rdma_kinds) || connection->state == CONNECTION_CLOSED)
        return RDMA_REFUSED;
    rdma->position = 0;
    list_append(&connection->rdma.waiting, &rdma->queue);
    connection->own->rdma_unfinished++;
    if (connection->state != CONNECTION_OPEN || !rdma_push(connection)) send_when_able(connection);
    verbs.host->needs_polling(link->endpoint);
    return RDMA_STARTED;
}
