/* Regions, and RDMA on a peer's. A connection has one request in flight. Local memory is registered
 * piece by piece if that is possible and pays, and otherwise goes through a send buffer. */
#include "transport/verbs/rdma/state.h"

#include <unistd.h>

static size_t pinned_by(size_t bytes) {
    return bytes + 2 * (size_t)getpagesize();
}

/* There is no cache, so no registration can outlive its pages. NULL if it would pass the budget. */
static struct ibv_mr *pin(int endpoint, void *data, size_t bytes, int access) {
    bool fits = (verbs.rdma_bytes_used += pinned_by(bytes)) <= verbs.sizing.needs.rdma_bytes;
    struct ibv_mr *pinned =
        fits ? ibv.reg_mr(verbs.endpoints[endpoint]->domain, data, bytes, access) : NULL;
    if (!pinned) verbs.rdma_bytes_used -= pinned_by(bytes);
    return pinned;
}

static void unpin(struct ibv_mr *pinned) {
    assert(verbs.rdma_bytes_used >= pinned_by(pinned->length));
    verbs.rdma_bytes_used -= pinned_by(pinned->length);
    ibv.dereg_mr(pinned);
}

int rdma_access(unsigned kinds) {
    return (kinds & RDMA_GET ? IBV_ACCESS_REMOTE_READ : 0) |
           (kinds & RDMA_PUT ? IBV_ACCESS_REMOTE_WRITE : 0) |
           (kinds & RDMA_ATOMICS ? IBV_ACCESS_REMOTE_ATOMIC : 0);
}

bool rdma_register(struct region *region) {
    int access = rdma_access(region->allowed & verbs.facts.rdma_kinds) |
                 (region->allowed == RDMA_GET ? 0 : IBV_ACCESS_LOCAL_WRITE);
    struct ibv_mr *pinned = region->handle =
        region->memory == MEMORY_HOST ? pin(region->endpoint, region->base, region->bytes, access)
                                      : NULL;
    if (pinned) region->remote = (struct remote_key){(uintptr_t)region->base, pinned->rkey};
    return pinned;
}

void rdma_release(struct region *region) {
    unpin(region->handle);
}

static void complete(struct connection *connection, struct rdma *rdma, bool done) {
    list_remove(&rdma->queue);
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

bool rdma_push(struct connection *connection) {
    if (connection->rdma.bytes) return true;
    if (connection->state == CONNECTION_CLOSED)
        LIST_DRAIN (struct rdma, rdma, &connection->rdma.waiting, queue)
            complete(connection, rdma, false);
    struct rdma *rdma = LIST_FIRST(struct rdma, &connection->rdma.waiting, queue);
    if (!rdma) return true;
    struct slot *slot = send_take_slot(connection, verbs.queue_count - 1, SLOT_RDMA);
    if (!slot) return false;
    char *local = (char *)rdma->local + rdma->position;
    size_t left = rdma->bytes - rdma->position, bytes = min_size(left, verbs.facts.longest_region);
    struct ibv_mr *pinned = connection->rdma.pinned =
        bytes > slot->pool->buffer_bytes ? pin(connection->own->number, local, bytes,
                                               rdma->kind == RDMA_PUT ? 0 : IBV_ACCESS_LOCAL_WRITE)
                                         : NULL;
    struct ibv_sge place =
        pinned ? (struct ibv_sge){(uintptr_t)local, (uint32_t)bytes, pinned->lkey}
               : (struct ibv_sge){(uintptr_t)slot->data,
                                  (uint32_t)min_size(left, slot->pool->buffer_bytes), slot->key};
    if (!pinned && rdma->kind == RDMA_PUT) memcpy(slot->data, local, place.length);
    connection->rdma.bytes = place.length;
    struct ibv_send_wr request = request_for(rdma);
    request.sg_list = &place;
    send_request(connection, slot, &request);
    return true;
}

void rdma_completed(const struct slot *slot, bool done) {
    struct connection *connection = slot->connection;
    struct rdma *rdma = CONTAINER_OF(connection->rdma.waiting.next, struct rdma, queue);
    if (connection->rdma.pinned)
        unpin(connection->rdma.pinned);
    else if (done && rdma->kind != RDMA_PUT)
        memcpy((char *)rdma->local + rdma->position, slot->data, connection->rdma.bytes);
    rdma->position += connection->rdma.bytes;
    connection->rdma.bytes = 0;
    send_later(connection);
    if (!done || rdma->position == rdma->bytes) complete(connection, rdma, done);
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
