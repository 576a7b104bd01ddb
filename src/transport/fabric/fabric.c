/* The libfabric transport, as a datagram network: untagged messages, each of which fits any posted
 * receive. So a provider need keep no order, and match nothing. */
#include "transport/fabric/fabric.h"

#include "base/error.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "os/thread.h"
#include "transport/directory.h"
#include "transport/fabric/ofi.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    /* A provider that injects this much has that as its eager size. Longer messages would go by its
     * rendezvous, a round trip for each. */
    SHORTEST_EAGER_SIZE = 4 << 10,
    LONGEST_MESSAGE = 16 << 10,
    /* Longer ones ask for a completion, which keeps the helper polling until they have left. */
    LONGEST_INJECTED = 512,
    /* A provider may have to lock this much of the program's memory at each end. */
    LONGEST_REGION = 2 << 20,
};

static_assert(sizeof(struct operation) <= sizeof((struct datagram){0}.context), "it is kept there");

static size_t inject_bytes;

static void send_completed(struct operation *operation, const char *failure) {
    datagram_sent((struct datagram *)operation, failure);
}

static void orphan_completed(struct operation *operation, const char *failure) {
    (void)failure;
    list_remove(&((struct datagram *)operation)->queue);
    free(operation);
}

/* No call is sure to end a send, so the provider keeps each for as long as it likes. */
static void disconnect(struct datagram_connection *connection) {
    LIST_FOR_EACH_ITEM (struct datagram, datagram, &connection->own->with_network, queue)
        if (datagram->connection == connection)
            ((struct operation *)datagram->context)->completed = orphan_completed;
    connection->own->datagrams -= connection->out.datagrams;
    connection->out.datagrams = 0;
}

static ssize_t send_with_completion(struct fid_ep *handle, struct datagram *datagram,
                                    size_t bytes) {
    fi_addr_t to = datagram->connection->address;
    if (bytes > inject_bytes || ofi.provider.rails[0]->tx_attr->iov_limit < 2)
        datagram_copy_tail(datagram);
    if (!datagram->tail_bytes)
        return fi_send(handle, &datagram->prefix, bytes, NULL, to, datagram->context);
    struct iovec parts[] = {{&datagram->prefix, bytes - datagram->tail_bytes},
                            {(void *)datagram->tail, datagram->tail_bytes}};
    struct fi_msg message = {parts, (void *[]){NULL, NULL}, COUNT_OF(parts),
                             to,    datagram->context,      0};
    return fi_sendmsg(handle, &message, FI_INJECT | FI_COMPLETION);
}

static enum datagram_status send_datagram(struct datagram *datagram) {
    const struct datagram_connection *connection = datagram->connection;
    struct fid_ep *handle = ofi.ports[connection->own->number].handle;
    size_t bytes = sizeof datagram->prefix + datagram->bytes;
    /* Closing needs to know when its words have left. */
    bool injects =
        bytes <= min_size(inject_bytes, LONGEST_INJECTED) && datagram->head.kind < DATAGRAM_CLOSING;
    datagram->prefix = ofi.key;
    ((struct operation *)datagram->context)->completed = send_completed;
    ssize_t status = injects ? fi_inject(handle, &datagram->prefix, bytes, connection->address)
                             : send_with_completion(handle, datagram, bytes);
    if (status == -FI_EAGAIN) return DATAGRAM_NO_ROOM;
    if (UNLIKELY(status)) datagram_lost(connection, libfabric.strerror((int)-status));
    return injects || status ? DATAGRAM_GONE : DATAGRAM_LEAVING;
}

/* Receives are posted again a poll later, which is after the answer to their messages has left. */
static bool progress(int endpoint) {
    struct port *port = &ofi.ports[endpoint];
    fabric_post_receives(port);
    bool moved = ofi_poll(port);
    return (!list_empty(&port->put_off) && fabric_retry_rdma(port)) || moved;
}

static struct buffer address_of(int endpoint) {
    return buffer_of_bytes(ofi.ports[endpoint].name, ofi.ports[endpoint].name_bytes);
}

static void close_transport(void) {
    datagram_await_peers();
    for (int endpoint = 0; endpoint < TRANSPORT_ENDPOINTS; endpoint++)
        ofi_close(&ofi.ports[endpoint]);
    datagram_close();
    provider_free(&ofi.provider);
}

static int start(const struct transport_host *host) {
    const struct fi_info *info = ofi.provider.rails[0];
    size_t inject = info->tx_attr->inject_size,
           longest = inject >= SHORTEST_EAGER_SIZE ? inject : info->ep_attr->max_msg_size,
           /* Half of the device's are left for others. */
        endpoints = info->domain_attr->ep_cnt / 2 / (size_t)job.local_size;
    inject_bytes = inject;
    ofi.key = provider_job_key();
    ofi.facts = (struct transport_facts){
        .memory_kinds =
            MEMORY_HOST |
            (info->caps & FI_HMEM && settings.gpu_rdma == GPU_SUPPORT_ON ? MEMORY_DEVICE : 0),
        .rdma_kinds = ofi.provider.rdma_kinds,
        .window_kinds = ofi.provider.window_kinds,
        /* Nor could a get from a dead peer be made to let go of the program's memory. */
        .rdma_threshold = job.survives ? SIZE_MAX : (size_t)settings.fabric_copy_limit + 1,
        .longest_region = min_size(LONGEST_REGION, info->ep_attr->max_msg_size),
        .message_nanoseconds = 2000,
        .byte_picoseconds = 80,
        .endpoints = (int)min_size(endpoints, ENDPOINTS),
        .rails = ofi.provider.rail_count};
    datagram_open(host, &(struct datagram_network){
                            .title = ofi.provider.title,
                            .most_bytes = min_size(longest, LONGEST_MESSAGE) - sizeof ofi.key,
                            .eager_limit = settings.fabric_eager_limit,
                            .directory_section = DIRECTORY_FABRIC,
                            .address_of = address_of,
                            .connect = ofi_connect,
                            .disconnect = disconnect,
                            .send = send_datagram,
                            .progress = progress,
                            .prepare_to_sleep = ofi_prepare_to_sleep});
    int error = ofi_open(0);
    if (error)
        close_transport();
    else
        directory_give(DIRECTORY_FABRIC, ofi.ports->name, ofi.ports->name_bytes,
                       info->fabric_attr->prov_name, strlen(info->fabric_attr->prov_name));
    return error;
}

static int open_transport(const struct transport_host *host, bool *used) {
    if (!transport_is_needed("fabric") || !provider_is_wanted()) return SL_SUCCESS;
    provider_describe_job();
    struct adoption adoption = thread_adoption_begin();
    int error = provider_choose(job.host_count > 1, &ofi.provider);
    thread_adoption_end(&adoption);
    if (!error) error = start(host);
    provider_withdraw_job();
    *used = !error || settings_wish("fabric") != WISH_ONLY;
    return error;
}

static bool open_endpoint(int endpoint) {
    datagram_open_endpoint(endpoint);
    if (ofi_open(endpoint))
        fatal("%s, or lower the settings network_endpoints and network_rails", error_detail());
    return true;
}

static void describe(const struct link *link, char *text, size_t room) {
    (void)link;
    snprintf(text, room, "%s", ofi.provider.title);
}

const struct transport fabric_transport = {.name = "fabric",
                                           .facts = &ofi.facts,
                                           .open = open_transport,
                                           .open_endpoint = open_endpoint,
                                           .describe = describe,
                                           DATAGRAM_METHODS,
                                           .abandon = datagram_abandon,
                                           .register_region = fabric_register,
                                           .release_region = fabric_release,
                                           .start_rdma = fabric_start_rdma,
                                           .close = close_transport};
