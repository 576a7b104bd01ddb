/* Regions, and RDMA on a peer's. An open key is the address of a struct key. */
#include "base/memory.h"
#include "base/settings.h"
#include "transport/ucx/state.h"

#include <stdlib.h>

/* Each takes mappings of its own, in its owner and in every peer. */
enum { MOST_ALLOCATED = 256 };

struct key {
    ucp_rkey_h handle;
    uintptr_t shift; /* From the owner's addresses to ours, */
    bool is_mapped;  /* if UCX has mapped the memory here. */
};

struct registration {
    ucp_mem_h memory;
    bool is_allocated;
};

static atomic_int allocated;

static bool pack(struct region *region, ucp_mem_h memory) {
    ucp_mem_attr_t facts = {.field_mask = UCP_MEM_ATTR_FIELD_ADDRESS};
    void *packed;
    size_t bytes;
    if (ucp.mem_query(memory, &facts) != UCS_OK ||
        ucp.rkey_pack(ucx.context, memory, &packed, &bytes) != UCS_OK)
        return false;
    if (bytes > PACKED_KEY_MAX) {
        ucp.rkey_buffer_release(packed);
        return false;
    }
    if (!region->base) region->base = facts.address;
    region->remote = (struct remote_key){.address = (uintptr_t)region->base};
    region->packed_key = buffer_of_bytes(packed, bytes);
    return true;
}

/* Without an adapter, UCX would serve a window on the program's own memory by messages. It finds
 * out for itself what kind the memory is. */
bool ucx_register(struct region *region) {
    bool allocates = !region->base;
    ucp_mem_map_params_t wanted = {.field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS |
                                                 UCP_MEM_MAP_PARAM_FIELD_LENGTH |
                                                 UCP_MEM_MAP_PARAM_FIELD_FLAGS,
                                   .address = region->base,
                                   .length = region->bytes,
                                   .flags = allocates ? UCP_MEM_MAP_ALLOCATE : 0};
    ucp_mem_h memory;
    if (!(region->memory & ucx.facts.memory_kinds) ||
        (allocates
             ? allocated >= MOST_ALLOCATED
             : region->lasting && !ucx.has_adapter && settings.rma_adapter != RMA_ADAPTER_ON) ||
        ucp.mem_map(ucx.context, &wanted, &memory) != UCS_OK)
        return false;
    if (!pack(region, memory)) {
        ucp.mem_unmap(ucx.context, memory);
        return false;
    }
    struct registration *registration = region->handle =
        must_allocate_bytes(sizeof *registration, "regions");
    *registration = (struct registration){memory, allocates};
    allocated += allocates;
    return true;
}

void ucx_release(struct region *region) {
    struct registration *registration = region->handle;
    allocated -= registration->is_allocated;
    ucp.rkey_buffer_release(region->packed_key.base);
    ucp.mem_unmap(ucx.context, registration->memory);
    free(registration);
}

/* A key comes in a packet, and a peer introduces itself first, but by another way. */
bool ucx_open_key(struct link *link, struct remote_key *remote, const void *packed) {
    const struct datagram_connection *connection = link->state;
    ucp_rkey_h handle;
    if (!connection->has_address ||
        ucp.ep_rkey_unpack((ucp_ep_h)(uintptr_t)connection->address, packed, &handle) != UCS_OK)
        return false;
    void *mapped = NULL;
    struct key *key = must_allocate_bytes(sizeof *key, "regions");
    key->handle = handle;
    key->is_mapped = ucp.rkey_ptr(handle, remote->address, &mapped) == UCS_OK;
    key->shift = (uintptr_t)mapped - remote->address;
    remote->key = (uintptr_t)key;
    return true;
}

void ucx_close_key(struct remote_key remote) {
    struct key *key = (struct key *)(uintptr_t)remote.key;
    ucp.rkey_destroy(key->handle);
    free(key);
}

static enum rdma_status issue(struct rdma *rdma, enum rdma_kind kind);

/* An operation's `position` is its connection. */
static struct datagram_connection *connection_of(const struct rdma *rdma) {
    return (struct datagram_connection *)rdma->position;
}

static void finish(void *request, ucs_status_t status, void *rdma) {
    ucp.request_free(request);
    connection_of(rdma)->own->operations--;
    ((struct rdma *)rdma)->completed(rdma, status == UCS_OK);
}

/* UCX completes a put once its source is free. */
static void flush_behind(void *request, ucs_status_t status, void *rdma) {
    enum rdma_status flushed = status == UCS_OK ? issue(rdma, RDMA_FLUSH) : RDMA_REFUSED;
    if (flushed == RDMA_STARTED)
        ucp.request_free(request);
    else
        finish(request, flushed == RDMA_DONE ? UCS_OK : UCS_ERR_CANCELED, rdma);
}

static enum rdma_status issue(struct rdma *rdma, enum rdma_kind kind) {
    ucp_ep_h peer = (ucp_ep_h)(uintptr_t)connection_of(rdma)->address;
    const struct key *key = (const struct key *)(uintptr_t)rdma->remote.key;
    bool needs_flush = kind == RDMA_PUT && !rdma->lazy;
    ucp_request_param_t how;
    how.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA;
    how.cb.send = needs_flush ? flush_behind : finish;
    how.user_data = rdma;
    ucs_status_ptr_t request;
    if (kind == RDMA_FLUSH) {
        request = ucp.ep_flush_nbx(peer, &how);
    } else if (kind == RDMA_PUT) {
        request =
            ucp.put_nbx(peer, rdma->local, rdma->bytes, rdma->remote.address, key->handle, &how);
    } else if (kind == RDMA_GET) {
        request =
            ucp.get_nbx(peer, rdma->local, rdma->bytes, rdma->remote.address, key->handle, &how);
    } else {
        /* A swap takes its new value from where the old one goes. */
        bool swaps = kind == RDMA_COMPARE_SWAP;
        if (swaps) memcpy(rdma->local, &rdma->operand, sizeof rdma->operand);
        how.op_attr_mask |= UCP_OP_ATTR_FIELD_DATATYPE | UCP_OP_ATTR_FIELD_REPLY_BUFFER;
        how.datatype = ucp_dt_make_contig(sizeof rdma->operand);
        how.reply_buffer = rdma->local;
        request = ucp.atomic_op_nbx(peer, swaps ? UCP_ATOMIC_OP_CSWAP : UCP_ATOMIC_OP_ADD,
                                    swaps ? &rdma->expected : &rdma->operand, 1,
                                    rdma->remote.address, key->handle, &how);
    }
    if (request) return UCS_PTR_IS_ERR(request) ? RDMA_REFUSED : RDMA_STARTED;
    return needs_flush ? issue(rdma, RDMA_FLUSH) : RDMA_DONE;
}

enum rdma_status ucx_start_rdma(struct link *link, struct rdma *rdma) {
    struct datagram_connection *connection = link->state;
    const struct key *key = (const struct key *)(uintptr_t)rdma->remote.key;
    if (UNLIKELY(!(rdma->kind & ucx.facts.rdma_kinds) || link->failed)) return RDMA_REFUSED;
    /* UCX itself would have the kernel copy all but the shortest. */
    if (key->is_mapped && !(rdma->kind & RDMA_ATOMICS)) {
        void *far = (void *)(rdma->remote.address + key->shift);
        if (rdma->kind == RDMA_GET) {
            memcpy(rdma->local, far, rdma->bytes);
            atomic_thread_fence(memory_order_acquire); /* It may be the look at a lock. */
            return RDMA_DONE;
        }
        if (rdma->kind == RDMA_PUT) memcpy(far, rdma->local, rdma->bytes);
        if (!rdma->lazy) atomic_thread_fence(memory_order_seq_cst);
        return RDMA_DONE;
    }
    rdma->position = (uintptr_t)connection;
    enum rdma_status status = issue(rdma, rdma->kind);
    connection->own->operations += status == RDMA_STARTED;
    datagrams.host->needs_polling(link->endpoint);
    return status;
}
