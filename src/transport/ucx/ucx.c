/* UCX as a datagram network, with a worker for each endpoint. Active messages keep no order across
 * UCX's protocols and rails, and each is sent eagerly, so that it arrives in one call. */
#include "transport/ucx/ucx.h"

#include "base/environment.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "os/descriptors.h"
#include "os/thread.h"
#include "transport/directory.h"
#include "transport/ucx/state.h"

#include <stdio.h>
#include <stdlib.h>

/* A message of 8 KiB with its heads fits in one of UCX's segments, which have 8256 bytes. */
enum { MOST_BYTES = (8 << 10) + 32, MESSAGE_ID = 0 };

static ucp_ep_h handle_of(const struct datagram_connection *connection) {
    return (ucp_ep_h)(uintptr_t)connection->address;
}

static void send_completed(void *request, ucs_status_t status, void *datagram) {
    ucp.request_free(request);
    datagram_sent(datagram, status == UCS_OK ? NULL : ucp.status_string(status));
}

/* A datatype through which UCX copies a datagram and its tail straight into its own buffers. */
static ucp_datatype_t with_tail;

static void *start_packing(void *context, const void *datagram, size_t count) {
    (void)context, (void)count;
    return (void *)datagram;
}

static size_t packed_bytes(void *datagram) {
    return ((const struct datagram *)datagram)->bytes;
}

static size_t pack(void *state, size_t offset, void *to, size_t room) {
    const struct datagram *datagram = state;
    size_t own = datagram->bytes - datagram->tail_bytes,
           bytes = min_size(room, datagram->bytes - offset),
           first = offset < own ? min_size(bytes, own - offset) : 0;
    if (first) memcpy(to, (const char *)datagram + offsetof(struct datagram, head) + offset, first);
    if (bytes > first)
        memcpy((char *)to + first, datagram->tail + offset + first - own, bytes - first);
    return bytes;
}

static void finish_packing(void *datagram) {
    (void)datagram;
}

static enum datagram_status send_datagram(struct datagram *datagram) {
    bool packs = datagram->tail_bytes;
    ucp_request_param_t how;
    how.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA |
                       UCP_OP_ATTR_FIELD_FLAGS | (packs ? UCP_OP_ATTR_FIELD_DATATYPE : 0);
    how.flags = UCP_AM_SEND_FLAG_EAGER;
    how.cb.send = send_completed;
    how.user_data = datagram;
    how.datatype = with_tail;
    ucs_status_ptr_t request = ucp.am_send_nbx(handle_of(datagram->connection), MESSAGE_ID, NULL, 0,
                                               packs ? (void *)datagram : &datagram->head,
                                               packs ? 1 : datagram->bytes, &how);
    if (UCS_PTR_IS_PTR(request)) {
        datagram_copy_tail(datagram);
        return DATAGRAM_LEAVING;
    }
    if (UNLIKELY(request))
        datagram_lost(datagram->connection, ucp.status_string(UCS_PTR_STATUS(request)));
    return DATAGRAM_GONE;
}

static ucs_status_t message_arrived(void *own, const void *header, size_t header_bytes, void *data,
                                    size_t bytes, const ucp_am_recv_param_t *facts) {
    (void)header, (void)header_bytes;
    if (!(facts->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV))
        datagram_take((int)((struct ucx_endpoint *)own - ucx.endpoints), data, bytes);
    return UCS_OK;
}

static bool progress(int endpoint) {
    return ucp.worker_progress(ucx.endpoints[endpoint].worker);
}

static int prepare_to_sleep(int endpoint) {
    const struct ucx_endpoint *own = &ucx.endpoints[endpoint];
    /* A try may only clear the signal of a message that has since been read. */
    for (int tries = 0; tries < 3; tries++)
        if (ucp.worker_arm(own->worker) == UCS_OK) return own->descriptor;
    return -1;
}

static struct buffer address_of(int endpoint) {
    return ucx.endpoints[endpoint].address;
}

/* The launcher tells of a dead peer. Asking UCX to would rule out some of its transports. */
static uint64_t connect_to(const struct datagram_connection *connection, const void *address,
                           size_t bytes) {
    (void)bytes;
    ucp_ep_params_t wanted = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS, .address = address};
    ucp_ep_h handle;
    ucs_status_t status =
        ucp.ep_create(ucx.endpoints[connection->own->number].worker, &wanted, &handle);
    if (status != UCS_OK)
        fatal("%s has no way to rank %d on %s (%s); check UCX_TLS and UCX_NET_DEVICES, or do "
              "without it by --mca pml ^ucx",
              ucx.title, connection->rank, boot_host_name(boot_host_of(connection->rank)),
              ucp.status_string(status));
    return (uintptr_t)handle;
}

static bool make_worker(struct ucx_endpoint *own) {
    ucp_worker_params_t wanted = {.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
                                  .thread_mode = UCS_THREAD_MODE_SERIALIZED};
    ucp_am_handler_param_t handler = {
        .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
                      UCP_AM_HANDLER_PARAM_FIELD_CB | UCP_AM_HANDLER_PARAM_FIELD_ARG,
        .id = MESSAGE_ID,
        .flags = UCP_AM_FLAG_WHOLE_MSG,
        .cb = message_arrived,
        .arg = own};
    ucp_worker_attr_t facts = {
        .field_mask = UCP_WORKER_ATTR_FIELD_ADDRESS | UCP_WORKER_ATTR_FIELD_ADDRESS_FLAGS,
        .address_flags = settings_allow_transport("shm") ? UCP_WORKER_ADDRESS_FLAG_NET_ONLY : 0};
    if (ucx_checked(ucp.worker_create(ucx.context, &wanted, &own->worker), "ucp_worker_create") ||
        ucx_checked(ucp.worker_set_am_recv_handler(own->worker, &handler),
                    "ucp_worker_set_am_recv_handler") ||
        ucx_checked(ucp.worker_get_efd(own->worker, &own->descriptor), "ucp_worker_get_efd") ||
        ucx_checked(ucp.worker_query(own->worker, &facts), "ucp_worker_query"))
        return false;
    own->address = buffer_of_bytes(facts.address, facts.address_length);
    return true;
}

static int start_endpoint(int endpoint) {
    descriptors_allow_for_peers(2 * job.size); /* Its TCP may have two sockets for each. */
    /* That check has UCX 1.13 drop every datagram that comes over Soft-RoCE. */
    if (ucx.is_emulated && !endpoint) environment_set("UCX_UD_VERBS_ETH_DGID_CHECK", "n", false);
    struct adoption adoption = thread_adoption_begin();
    bool made = make_worker(&ucx.endpoints[endpoint]);
    thread_adoption_end(&adoption);
    return made ? SL_SUCCESS : SL_ERR_OTHER;
}

static bool open_endpoint(int endpoint) {
    datagram_open_endpoint(endpoint);
    if (start_endpoint(endpoint))
        fatal("%s, or lower the setting network_endpoints", error_detail());
    return true;
}

static void close_transport(void) {
    datagram_await_peers();
    for (struct ucx_endpoint *own = ucx.endpoints; own < ucx.endpoints + ENDPOINTS; own++) {
        if (own->address.base) ucp.worker_release_address(own->worker, (void *)own->address.base);
        if (own->worker) ucp.worker_destroy(own->worker);
    }
    if (with_tail) ucp.dt_destroy(with_tail);
    if (ucx.context) ucp.cleanup(ucx.context);
    datagram_close();
}

static int open_transport(const struct transport_host *host, bool *used) {
    if (!transport_is_needed("ucx")) return SL_SUCCESS;
    enum wish wish = settings_wish("ucx");
    enum ucx_verdict verdict = ucx_load(job.host_count > 1);
    if (verdict != UCX_READY && wish <= WISH_NONE) return SL_SUCCESS;
    datagram_open(host, &(struct datagram_network){.title = ucx.title,
                                                   .most_bytes = MOST_BYTES,
                                                   .eager_limit = settings.ucx_eager_limit,
                                                   .directory_section = DIRECTORY_UCX,
                                                   .address_of = address_of,
                                                   .connect = connect_to,
                                                   .send = send_datagram,
                                                   .progress = progress,
                                                   .prepare_to_sleep = prepare_to_sleep});
    int error = verdict == UCX_READY ? ucx_make_context() : SL_ERR_OTHER;
    static const ucp_generic_dt_ops_t packing = {.start_pack = start_packing,
                                                 .packed_size = packed_bytes,
                                                 .pack = pack,
                                                 .finish = finish_packing};
    if (!error)
        error =
            ucx_checked(ucp.dt_create_generic(&packing, NULL, &with_tail), "ucp_dt_create_generic");
    if (!error) error = start_endpoint(0);
    if (error)
        close_transport();
    else
        directory_give(DIRECTORY_UCX, address_of(0).base, address_of(0).bytes, NULL, 0);
    *used = !error || wish != WISH_ONLY;
    return error;
}

/* UCX 1.13 has no query for this. Each line like "lane[0]: 2:rc_mlx5/mlx5_0:1.0 ..." names one. */
static void describe(const struct link *link, char *text, size_t room) {
    char *report = NULL;
    size_t bytes;
    FILE *stream = must_have(open_memstream(&report, &bytes));
    ucp.ep_print_info(handle_of(link->state), stream);
    fclose(stream);
    snprintf(text, room, "%s on", ucx.title);
    for (const char *next = report; (next = strstr(next, "lane[")); next++) {
        char lane[64] = " ";
        if (sscanf(next, "%*s %*[0-9]:%62[^. ]", lane + 1) == 1 && !strstr(text, lane))
            snprintf(text + strlen(text), room - strlen(text), "%s", lane);
    }
    free(report);
}

const struct transport ucx_transport = {.name = "ucx",
                                        .facts = &ucx.facts,
                                        .open = open_transport,
                                        .open_endpoint = open_endpoint,
                                        .describe = describe,
                                        DATAGRAM_METHODS,
                                        .register_region = ucx_register,
                                        .release_region = ucx_release,
                                        .start_rdma = ucx_start_rdma,
                                        .open_key = ucx_open_key,
                                        .close_key = ucx_close_key,
                                        .close = close_transport};
