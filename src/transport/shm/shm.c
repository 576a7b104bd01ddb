/* Opens the shared-memory transport and keeps its connections. */
#include "base/error.h"
#include "base/memory.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "host/cross_copy.h"
#include "transport/shm/connection.h"

#include <stdlib.h>

const struct transport_host *shm_host;

static struct shm_connection **connections; /* By local rank. */

struct shm_connection *shm_connection(int local_rank) {
    if (!connections[local_rank])
        shm_host->link_to(process_of(job.id, segment_entry(local_rank)->rank));
    return connections[local_rank];
}

static int open_transport(const struct transport_host *host, bool *used) {
    connections = allocate((size_t)job.local_size, sizeof(struct shm_connection *), "local ranks");
    if (!connections) return SL_ERR_NO_MEM;
    shm_host = host;
    shm_open_readers();
    *used = true;
    return SL_SUCCESS;
}

static bool attach(struct link *link) {
    if (!host_reaches(link->process)) return false;
    int local_rank = boot_local_rank_of(process_rank(link->process));
    struct shm_connection *connection =
        must_have(allocate(1, sizeof *connection, "shared-memory connections"));
    connection->writer = (struct ring_writer){.ring = segment_inbox(local_rank),
                                              .shared = true,
                                              .data_bytes = segment_layout.inbox_data,
                                              .doorbell = &segment_entry(local_rank)->doorbell};
    connection->link = link;
    link->local_rank = local_rank;
    list_init(&connection->queue);
    list_init(&connection->blocked);
    link->state = connections[local_rank] = connection;
    link->eager_limit = settings.eager_limit;
    return true;
}

static bool poll_transport(void) {
    bool moved = shm_read();
    if (UNLIKELY(shm_busy())) moved |= shm_push_queues();
    return moved;
}

static void close_transport(void) {
    atomic_store(&own_entry->closed, true);
    waiters_wake_each(&segment_inbox(job.local_rank)->writers);
    for (uint32_t number = 0; number < min_size(atomic_load(&own_entry->rings_claimed), PAIR_RINGS);
         number++)
        waiters_wake_each(&segment_pair_ring(job.local_rank, number)->writers);
    for (int rank = 0; rank < job.local_size; rank++) free(connections[rank]);
    free(connections);
}

/* The kernel's cross-process copy needs only an address. */
static bool register_region(struct region *region) {
    region->remote = (struct remote_key){.address = (uintptr_t)region->base};
    return region->memory == MEMORY_HOST;
}

static void release_region(struct region *region) {
    (void)region;
}

static enum rdma_status copy_across(struct link *link, struct rdma *rdma) {
    uintptr_t remote = rdma->remote.address;
    bool done = rdma->kind == RDMA_GET
                    ? cross_copy_read(link->local_rank, rdma->local, remote, rdma->bytes)
                    : rdma->kind == RDMA_PUT &&
                          cross_copy_write(link->local_rank, remote, rdma->local, rdma->bytes);
    return done ? RDMA_DONE : RDMA_REFUSED;
}

/* Two pipelined copies beat the kernel's one at every length, while both ranks take part. */
static const struct transport_facts facts = {.inline_bytes = CELL_BODY,
                                             .memory_kinds = MEMORY_HOST,
                                             .rdma_kinds = RDMA_GET | RDMA_PUT,
                                             .rdma_threshold = SIZE_MAX,
                                             .longest_region = SIZE_MAX,
                                             .message_nanoseconds = 250,
                                             .byte_picoseconds = 50};

const struct transport shm_transport = {.name = "shm",
                                        .facts = &facts,
                                        .register_region = register_region,
                                        .release_region = release_region,
                                        .start_rdma = copy_across,
                                        .open = open_transport,
                                        .attach = attach,
                                        .post = shm_post,
                                        .poll = poll_transport,
                                        .busy = shm_busy,
                                        .close = close_transport};
