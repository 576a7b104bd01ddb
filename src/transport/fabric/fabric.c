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

struct connection *fabric_connection(struct fabric_endpoint *own, int rank) {
    if (LIKELY(own->by_rank[rank])) return own->by_rank[rank];
    struct connection *connection = own->by_rank[rank] =
        must_allocate(1, sizeof *connection, "peers");
    connection->own = own;
    connection->rank = rank;
    connection->address = own->number ? FI_ADDR_NOTAVAIL : ofi_address_of(&own->port, rank, NULL);
    list_append(&own->connections, &connection->all);
    list_init(&connection->out.packets);
    list_init(&connection->out.unsent);
    list_init(&connection->out.pending);
    list_init(&connection->in.early);
    return connection;
}

void fabric_lost(const struct connection *connection, const char *cause) {
    if (fabric.closing) return;
    link_fail(fabric.host,
              fabric.host->link_to(connection->own->number, process_of(job.id, connection->rank)),
              "rank %d on %s: %s (libfabric's provider %s on %s)", connection->rank,
              boot_host_name(boot_host_of(connection->rank)), cause,
              ofi.info->fabric_attr->prov_name, ofi.info->domain_attr->name);
}

static int start(int number) {
    struct fabric_endpoint *own = &fabric.endpoints[number];
    *own = (struct fabric_endpoint){.number = number,
                                    .connections = LIST_INIT(own->connections),
                                    .pending = LIST_INIT(own->pending),
                                    .with_provider = LIST_INIT(own->with_provider),
                                    .unposted = LIST_INIT(own->unposted),
                                    .put_off = LIST_INIT(own->put_off)};
    own->by_rank = allocate((size_t)job.size, sizeof(struct connection *), "peers");
    int error = own->by_rank ? ofi_open(&own->port) : SL_ERR_NO_MEM;
    return error ? error : fabric_open_receives(own);
}

static bool open_endpoint(int number) {
    if (start(number)) fatal("%s, or lower the setting network_endpoints", error_detail());
    return true;
}

static int open_transport(const struct transport_host *host, bool *used) {
    *used = transport_is_needed("fabric");
    if (!*used) return SL_SUCCESS;
    fabric.host = host;
    fabric.window = (uint32_t)max_size(
        LEAST_WINDOW, min_size(FRAGMENTS_AT_ONE_RANK / (size_t)job.size, MOST_WINDOW));
    int error = start(0);
    if (error) return error;
    fabric.facts = (struct transport_facts){
        .memory_kinds = MEMORY_HOST,
        .rdma_kinds = ofi.info->caps & FI_RMA ? RDMA_GET | RDMA_PUT : 0,
        .rdma_threshold = (size_t)settings.fabric_copy_limit + 1,
        .longest_region = min_size(LONGEST_REGION, ofi.info->ep_attr->max_msg_size),
        .message_nanoseconds = 2000,
        .byte_picoseconds = 80,
        /* Half of the device's are left for others. */
        .endpoints =
            (int)min_size(ofi.info->domain_attr->ep_cnt / 2 / (size_t)job.local_size, ENDPOINTS)};
    return SL_SUCCESS;
}

static bool attach(struct link *link) {
    if (process_job(link->process) != job.id) return false;
    struct fabric_endpoint *own = &fabric.endpoints[link->endpoint];
    struct connection *connection = link->state =
        fabric_connection(own, process_rank(link->process));
    connection->link = link;
    link->eager_limit = settings.fabric_eager_limit;
    if (own->number) fabric.host->introduce(link, own->port.name, own->port.name_bytes);
    return true;
}

static void introduced(struct link *link, const void *name) {
    struct connection *connection = link->state;
    connection->address = ofi_address_of(&connection->own->port, connection->rank, name);
    fabric_push_later(connection);
    fabric.host->needs_polling(link->endpoint);
}

static bool poll_transport(int endpoint) {
    struct fabric_endpoint *own = &fabric.endpoints[endpoint];
    bool moved = ofi_poll(&own->port);
    moved |= fabric_push(own);
    moved |= fabric_retry_rdma(own);
    fabric_post_receives(own);
    if (moved) own->quiet_since = 0;
    return moved;
}

static bool busy(int endpoint) {
    const struct fabric_endpoint *own = &fabric.endpoints[endpoint];
    return own->messages || own->operations || !list_empty(&own->pending);
}

static int descriptor(int endpoint) {
    struct fabric_endpoint *own = &fabric.endpoints[endpoint];
    own->is_watched = ofi_prepare_to_sleep(&own->port);
    return own->is_watched ? own->port.descriptor : -1;
}

/* No descriptor tells when a provider that answered "try again" has changed its mind. */
static int64_t longest_sleep(int endpoint) {
    struct fabric_endpoint *own = &fabric.endpoints[endpoint];
    if (own->is_watched && ofi_prepare_to_sleep(&own->port) && !busy(endpoint) && !own->regions)
        return LONGEST_SLEEP;
    int64_t now = clock_nanoseconds();
    if (!own->quiet_since) own->quiet_since = now;
    size_t nap = (size_t)(now - own->quiet_since) / NAP_FRACTION;
    return (int64_t)max_size(SHORTEST_NAP, min_size(nap, LONGEST_NAP));
}

static void close_transport(void) {
    fabric.closing = true;
    closing_agree();
    for (struct fabric_endpoint *own = fabric.endpoints; own < fabric.endpoints + ENDPOINTS;
         own++) {
        if (!own->by_rank) continue;
        ofi_close(&own->port);
        LIST_FOR_EACH_ITEM (struct connection, connection, &own->connections, all) {
            fabric_drop_messages(&connection->out.unsent);
            sequence_close(&connection->in);
            free(connection);
        }
        fabric_drop_messages(&own->with_provider);
        free(own->receives);
        free(own->by_rank);
    }
    fi_close(&ofi.fabric->fid);
    libfabric.freeinfo(ofi.info);
}

const struct transport fabric_transport = {.name = "fabric",
                                           .facts = &fabric.facts,
                                           .open = open_transport,
                                           .open_endpoint = open_endpoint,
                                           .attach = attach,
                                           .introduced = introduced,
                                           .post = fabric_post,
                                           .register_region = fabric_register,
                                           .release_region = fabric_release,
                                           .start_rdma = fabric_start_rdma,
                                           .poll = poll_transport,
                                           .busy = busy,
                                           .descriptor = descriptor,
                                           .longest_sleep = longest_sleep,
                                           .close = close_transport};
