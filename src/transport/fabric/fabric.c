/* Opens, polls and closes the libfabric transport. */
#include "transport/fabric/fabric.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "transport/fabric/connection.h"

#include <stdlib.h>

enum {
    /* All windows together stay below PSM's smallest pool of descriptors, which has 65536. */
    FRAGMENTS_AT_ONE_RANK = 32768,
    LEAST_WINDOW = 4,
    MOST_WINDOW = 64,
    /* A provider may have to lock this much of the program's memory at each end. */
    LONGEST_REGION = 2 << 20,
    /* Where the descriptor cannot be relied on, a nap adds this fraction to the wait so far. */
    NAP_FRACTION = 8,
    SHORTEST_NAP = 50 * MICROSECOND,
    LONGEST_NAP = 10 * MILLISECOND,
    /* Even a provider with a descriptor has timers of its own. */
    LONGEST_SLEEP = 100 * MILLISECOND,
};

struct fabric fabric;

static struct list connections = LIST_INIT(connections);
static bool is_watched;     /* The engine has been given the descriptor for its next sleep. */
static int64_t quiet_since; /* 0 until the first sleep after something has moved. */

struct connection *fabric_connection(int rank) {
    if (LIKELY(fabric.by_rank[rank])) return fabric.by_rank[rank];
    struct connection *connection = fabric.by_rank[rank] =
        must_have(allocate(1, sizeof *connection, "peers"));
    connection->rank = rank;
    connection->address = ofi_address_of(rank);
    list_append(&connections, &connection->all);
    list_init(&connection->out.packets);
    list_init(&connection->out.unsent);
    list_init(&connection->out.pending);
    list_init(&connection->in.early);
    return connection;
}

void fabric_lost(const struct connection *connection, const char *cause) {
    if (fabric.closing) return;
    link_fail(fabric.host, fabric.host->link_to(0, process_of(job.id, connection->rank)),
              "rank %d on %s: %s (libfabric's provider %s on %s)", connection->rank,
              boot_host_name(boot_host_of(connection->rank)), cause,
              ofi.info->fabric_attr->prov_name, ofi.info->domain_attr->name);
}

static int open_transport(const struct transport_host *host, bool *used) {
    *used = transport_is_needed("fabric");
    if (!*used) return SL_SUCCESS;
    size_t share = FRAGMENTS_AT_ONE_RANK / (size_t)job.size;
    fabric = (struct fabric){
        .host = host,
        .facts = {.memory_kinds = MEMORY_HOST, .message_nanoseconds = 2000, .byte_picoseconds = 80},
        .window = (uint32_t)max_size(LEAST_WINDOW, min_size(share, MOST_WINDOW))};
    fabric.by_rank = allocate((size_t)job.size, sizeof(struct connection *), "peers");
    int error = fabric.by_rank ? ofi_open() : SL_ERR_NO_MEM;
    if (error) return error;
    if (ofi.info->caps & FI_RMA) fabric.facts.rdma_kinds = RDMA_GET | RDMA_PUT;
    fabric.facts.rdma_threshold = (size_t)settings.fabric_copy_limit + 1;
    fabric.facts.longest_region = min_size(LONGEST_REGION, ofi.info->ep_attr->max_msg_size);
    return fabric_open_receives();
}

static bool attach(struct link *link) {
    if (process_job(link->process) != job.id) return false;
    struct connection *connection = link->state = fabric_connection(process_rank(link->process));
    connection->link = link;
    link->eager_limit = settings.fabric_eager_limit;
    return true;
}

static bool poll_transport(int endpoint) {
    (void)endpoint;
    bool moved = ofi_poll();
    moved |= fabric_push();
    moved |= fabric_retry_rdma();
    fabric_post_receives();
    if (moved) quiet_since = 0;
    return moved;
}

static bool busy(int endpoint) {
    (void)endpoint;
    return fabric.unfinished;
}

static int descriptor(int endpoint) {
    (void)endpoint;
    is_watched = ofi_prepare_to_sleep();
    return is_watched ? ofi.descriptor : -1;
}

/* No descriptor tells when a provider that answered "try again" has changed its mind. */
static int64_t longest_sleep(void) {
    if (is_watched && ofi_prepare_to_sleep() && !busy(0) && !fabric.registered)
        return LONGEST_SLEEP;
    int64_t now = clock_nanoseconds();
    if (!quiet_since) quiet_since = now;
    size_t nap = (size_t)(now - quiet_since) / NAP_FRACTION;
    return (int64_t)max_size(SHORTEST_NAP, min_size(nap, LONGEST_NAP));
}

static void close_transport(void) {
    fabric.closing = true;
    closing_agree();
    ofi_close();
    LIST_FOR_EACH_ITEM (struct connection, connection, &connections, all) {
        fabric_drop_unsent(connection);
        sequence_close(&connection->in);
        free(connection);
    }
    fabric_close_sends();
    fabric_close_receives();
    free(fabric.by_rank);
}

const struct transport fabric_transport = {.name = "fabric",
                                           .facts = &fabric.facts,
                                           .open = open_transport,
                                           .attach = attach,
                                           .post = fabric_post,
                                           .register_region = fabric_register,
                                           .release_region = fabric_release,
                                           .start_rdma = fabric_start_rdma,
                                           .poll = poll_transport,
                                           .busy = busy,
                                           .descriptor = descriptor,
                                           .longest_sleep = longest_sleep,
                                           .close = close_transport};
