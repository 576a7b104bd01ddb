/* Regions, and RDMA on a peer's. */
#include "base/memory.h"
#include "transport/fabric/ofi.h"

#include <rdma/fi_atomic.h>
#include <rdma/fi_rma.h>
#include <stdlib.h>

enum { MOST_LOCKED = 64 << 20 };

static int register_on_device(struct fid_domain *domain, const struct region *region,
                              uint64_t access, uint64_t key, struct fid_mr **handle) {
    struct gpu_allocation found;
    if (!gpu_locate(region->base, &found) || found.is_managed) return -FI_EINVAL;
    struct fi_mr_attr wanted = {.mr_iov = &(struct iovec){region->base, region->bytes},
                                .iov_count = 1,
                                .access = access,
                                .requested_key = key,
                                .iface = FI_HMEM_CUDA + found.vendor, /* ROCm's is the next. */
                                .device.cuda = found.ordinal};
    return fi_mr_regattr(domain, &wanted, 0, handle);
}

bool fabric_register(struct region *region) {
    static atomic_uint count;
    const struct port *port = &ofi.ports[region->endpoint];
    const struct fi_domain_attr *domain = ofi.provider.rails[0]->domain_attr;
    bool locks = domain->mr_mode & FI_MR_ALLOCATED && !region->lasting;
    uint64_t access = (region->allowed & (RDMA_GET | RDMA_ATOMICS) ? FI_REMOTE_READ : 0) |
                      (region->allowed & (RDMA_PUT | RDMA_ATOMICS) ? FI_REMOTE_WRITE : 0);
    /* Unless the provider chooses keys, they are as hard to guess as the job's. */
    uint64_t key = ofi.key + count++;
    if (domain->mr_key_size < sizeof key) key &= ((uint64_t)1 << 8 * domain->mr_key_size) - 1;
    struct fid_mr *handle;
    if (!(region->memory & ofi.facts.memory_kinds) ||
        (locks && ofi.registered + region->bytes > MOST_LOCKED) ||
        (region->memory == MEMORY_DEVICE
             ? register_on_device(port->domain, region, access, key, &handle)
             : fi_mr_reg(port->domain, region->base, region->bytes, access, 0, key, 0, &handle,
                         NULL)))
        return false;
    if (domain->mr_mode & FI_MR_ENDPOINT &&
        (fi_mr_bind(handle, &port->handle->fid, 0) || fi_mr_enable(handle))) {
        fi_close(&handle->fid);
        return false;
    }
    region->handle = handle;
    region->remote = (struct remote_key){
        domain->mr_mode & FI_MR_VIRT_ADDR ? (uintptr_t)region->base : 0, fi_mr_key(handle)};
    ofi.registered += region->lasting ? 0 : region->bytes;
    datagrams.endpoints[region->endpoint].polled_regions++;
    return true;
}

void fabric_release(struct region *region) {
    datagrams.endpoints[region->endpoint].polled_regions--;
    ofi.registered -= region->lasting ? 0 : region->bytes;
    fi_close(&((struct fid_mr *)region->handle)->fid);
}

struct started {
    struct operation operation;
    struct list queue;
    struct rdma *rdma;
    struct datagram_connection *connection;
};

/* If the peer has died, the packets that take the operation's place will tell. */
static void completed(struct operation *operation, const char *failure) {
    struct started *started = CONTAINER_OF(operation, struct started, operation);
    struct rdma *rdma = started->rdma;
    started->connection->own->operations--;
    free(started);
    rdma->completed(rdma, !failure);
}

static ssize_t hand_to_provider(struct started *started) {
    const struct rdma *rdma = started->rdma;
    struct fid_ep *port = ofi.ports[started->connection->own->number].handle;
    fi_addr_t to = started->connection->address;
    if (!started->connection->has_address) return -FI_EAGAIN;
    if (rdma->kind == RDMA_FETCH_ADD)
        return fi_fetch_atomic(port, &rdma->operand, 1, NULL, rdma->local, NULL, to,
                               rdma->remote.address, rdma->remote.key, FI_UINT64, FI_SUM,
                               &started->operation);
    if (rdma->kind == RDMA_COMPARE_SWAP)
        return fi_compare_atomic(port, &rdma->operand, 1, NULL, &rdma->expected, NULL, rdma->local,
                                 NULL, to, rdma->remote.address, rdma->remote.key, FI_UINT64,
                                 FI_CSWAP, &started->operation);
    struct fi_msg_rma message = {
        .msg_iov = &(struct iovec){rdma->local, rdma->bytes},
        .desc = &(void *){NULL},
        .iov_count = 1,
        .addr = to,
        .rma_iov = &(struct fi_rma_iov){rdma->remote.address, rdma->bytes, rdma->remote.key},
        .rma_iov_count = 1,
        .context = &started->operation};
    return rdma->kind == RDMA_GET
               ? fi_readmsg(port, &message, FI_COMPLETION)
               : fi_writemsg(port, &message, FI_COMPLETION | FI_DELIVERY_COMPLETE);
}

enum rdma_status fabric_start_rdma(struct link *link, struct rdma *rdma) {
    if (!(rdma->kind & ofi.facts.rdma_kinds) || link->failed) return RDMA_REFUSED;
    struct started *started = must_allocate_bytes(sizeof *started, "RDMA operations");
    *started =
        (struct started){.operation.completed = completed, .rdma = rdma, .connection = link->state};
    struct datagram_endpoint *own = started->connection->own;
    ssize_t status = hand_to_provider(started);
    if (status == -FI_EAGAIN) {
        list_append(&ofi.ports[own->number].put_off, &started->queue);
    } else if (status) {
        free(started);
        return RDMA_REFUSED;
    }
    own->operations++;
    datagrams.host->needs_polling(own->number);
    return RDMA_STARTED;
}

bool fabric_retry_rdma(struct port *port) {
    bool moved = false;
    const struct datagram_connection *full = NULL;
    LIST_FOR_EACH_ITEM (struct started, started, &port->put_off, queue) {
        ssize_t status = started->connection == full ? -FI_EAGAIN : hand_to_provider(started);
        if (status == -FI_EAGAIN) {
            full = started->connection;
            continue;
        }
        moved = true;
        list_remove(&started->queue);
        if (status) completed(&started->operation, "refused");
    }
    return moved;
}
