/* Opens a port, with the queues and buffers that all connections share. */
#include "base/error.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "transport/adapters.h"
#include "transport/verbs/choice.h"
#include "transport/verbs/rdma/state.h"

#include <errno.h>
#include <fcntl.h>

enum { SHORTEST_REGION = 16 << 10, LONGEST_REGION = 1 << 20, REGIONS_IN_BUDGET = 8 };

int device_refused(const struct verbs_endpoint *own, const char *what) {
    int cause = errno;
    char advice[REASON_TEXT];
    return FAIL(SL_ERR_OTHER, "%s refused %s (%s)%s", own->port->name, what, strerror(cause),
                verbs_limit_advice(verbs.sizing.needs.locked_at_most, advice));
}

void device_take_events(const struct verbs_endpoint *own) {
    for (struct ibv_async_event event; !ibv.get_async_event(own->context, &event);) {
        ibv.ack_async_event(&event);
        const char *what = ibv.event_type_str(event.event_type);
        switch (event.event_type) {
        case IBV_EVENT_DEVICE_FATAL:
        case IBV_EVENT_CQ_ERR:
        case IBV_EVENT_SRQ_ERR:
        case IBV_EVENT_QP_FATAL:
            fatal("%s on %s has failed (%s); see the kernel's log", own->port->name,
                  boot_host_name(job.host), what);
        case IBV_EVENT_PORT_ERR:
        case IBV_EVENT_LID_CHANGE:
            if (event.element.port_num == own->port->number)
                warn_user("%s on %s reports '%s'; check its cable and the subnet manager",
                          own->port->name, boot_host_name(job.host), what);
            break;
        default: break; /* A queue pair's other errors fail its requests too. */
        }
    }
}

static struct ibv_context *open_named(const char *port_name) {
    struct ibv_context *context = NULL;
    struct ibv_device **devices = ibv.get_device_list(NULL);
    if (!devices) return NULL;
    size_t length = (size_t)(strrchr(port_name, ':') - port_name);
    errno = ENODEV;
    for (struct ibv_device **device = devices; *device && !context; device++)
        if (!strncmp((*device)->name, port_name, length) && !(*device)->name[length])
            context = ibv.open_device(*device);
    ibv.free_device_list(devices);
    return context;
}

static uint32_t digest_of_shape(void) {
    uint32_t digest = verbs.ring_slot_bytes;
    for (int queue = 0; queue < verbs.queue_count; queue++) {
        const struct queue *shape = &verbs.shapes[queue];
        uint32_t facts[] = {shape->type, shape->size,
                            shape->type == QUEUE_PER_PEER ? shape->count : 0};
        for (size_t index = 0; index < COUNT_OF(facts); index++)
            digest = (digest ^ facts[index]) * 16777619U;
    }
    return digest;
}

static int learn_address(struct verbs_endpoint *own) {
    struct ibv_port_attr port;
    struct ibv_gid_entry entry;
    if ((errno = library_query_port(own->context, own->port->number, &port)) ||
        (errno = library_query_gid(own->context, own->port->number, own->port->gid_index, &entry)))
        return device_refused(own, "to give its address");
    enum ibv_mtu mtu = port.active_mtu;
    while (128 << mtu > verbs.sizing.parameters.at[PARAMETER_MTU].value) mtu--;
    own->address = (struct verbs_address){.shape = digest_of_shape(),
                                          .lid = port.lid,
                                          .mtu = (uint8_t)mtu,
                                          .ethernet = own->port->ethernet,
                                          .is_routed = own->port->is_routed,
                                          .reads_in_flight = own->port->reads_in_flight,
                                          .endpoints = (uint8_t)verbs.facts.endpoints};
    memcpy(own->address.gid, entry.gid.raw, sizeof own->address.gid);
    return SL_SUCCESS;
}

/* The queue has an entry for every request that can be outstanding, so it cannot overflow. Those
 * of per-peer queues are counted off as peers connect. */
static int open_completions(struct verbs_endpoint *own) {
    struct ibv_device_attr limits;
    if ((errno = ibv.query_device(own->context, &limits))) return device_refused(own, "a query");
    int entries = (int)min_size(verbs.sizing.completions, (size_t)limits.max_cqe);
    own->spare_completions = (int64_t)entries - verbs.sizing.shared_completions;
    if (own->spare_completions < 0)
        return FAIL(SL_ERR_OTHER, "the receive queues have %u buffers, and the device takes %d",
                    verbs.sizing.shared_completions, entries);
    if (!(own->events = ibv.create_comp_channel(own->context)) ||
        fcntl(own->events->fd, F_SETFL, O_NONBLOCK) ||
        fcntl(own->context->async_fd, F_SETFL, O_NONBLOCK) ||
        !(own->completions = ibv.create_cq(own->context, entries, NULL, own->events, 0)))
        return device_refused(own, "a completion queue");
    return SL_SUCCESS;
}

static struct ibv_srq *create_xrc_queue(struct verbs_endpoint *own, struct ibv_srq_attr size) {
    struct verbs_context *extended = verbs_get_ctx_op(own->context, create_srq_ex);
    errno = EOPNOTSUPP;
    if (!extended) return NULL;
    return extended->create_srq_ex(
        own->context,
        &(struct ibv_srq_init_attr_ex){.attr = size,
                                       .comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
                                                    IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ,
                                       .srq_type = IBV_SRQT_XRC,
                                       .pd = own->domain,
                                       .xrcd = own->xrc_domain,
                                       .cq = own->completions});
}

static int open_queue(struct verbs_endpoint *own, int queue) {
    const struct queue *shape = &verbs.shapes[queue];
    struct pool *sends = &own->queues[queue].sends, *receives = &own->queues[queue].receives;
    *sends = *receives = (struct pool){
        .own = own, .buffer_bytes = (uint32_t)queue_buffer_bytes(shape), .queue = (uint8_t)queue};
    if (!pool_grow(sends, shape->sends, SLOT_SEND)) return device_refused(own, "send buffers");
    if (shape->type == QUEUE_PER_PEER) return SL_SUCCESS;
    if (!own->port->has_shared_queues)
        return FAIL(SL_ERR_OTHER, "%s asks for shared queues, but the device has none; use P",
                    verbs.sizing.parameters.at[PARAMETER_QUEUES].source);
    struct ibv_srq_attr size = {.max_wr = shape->count, .max_sge = 1};
    receives->shared_queue =
        own->xrc_domain ? create_xrc_queue(own, size)
                        : ibv.create_srq(own->domain, &(struct ibv_srq_init_attr){.attr = size});
    if (!receives->shared_queue ||
        (own->xrc_domain &&
         (errno = ibv_get_srq_num(receives->shared_queue, &own->queues[queue].xrc_number))))
        return device_refused(own, "a shared receive queue");
    if (!pool_grow(receives, shape->initial, SLOT_RECEIVE))
        return device_refused(own, "receive buffers");
    pool_post_receives(receives);
    return SL_SUCCESS;
}

void device_take_sizes(int rails) {
    const struct parameters *parameters = &verbs.sizing.parameters;
    verbs.queue_count = parameters->queues.count;
    verbs.shapes = parameters->queues.at;
    verbs.inline_bytes = (uint32_t)parameters->at[PARAMETER_MAX_INLINE_DATA].value;
    verbs.fragment_bytes = (uint32_t)parameters->at[PARAMETER_MAX_SEND_SIZE].value;
    verbs.ring_slot_bytes = verbs.sizing.ring_slot_bytes;
    /* One peer's long messages take about half of the budget, which leaves some for gets. */
    size_t longest = min_size(verbs.sizing.needs.rdma_bytes / REGIONS_IN_BUDGET, LONGEST_REGION);
    longest -= longest % SHORTEST_REGION;
    rails = (int)min_size((size_t)rails, (size_t)verbs.sizing.endpoints);
    verbs.facts = (struct transport_facts){
        .memory_kinds = MEMORY_HOST |
                        (gpus.possible && settings.gpu_rdma != GPU_SUPPORT_OFF ? MEMORY_DEVICE : 0),
        .rdma_kinds = verbs_rdma_kinds(verbs.rails),
        .window_kinds = adapter_window_kinds(verbs_rdma_kinds(verbs.rails), ~0U),
        .rdma_threshold = longest ? (size_t)settings.verbs_rdma_threshold : SIZE_MAX,
        .longest_region = longest,
        .message_nanoseconds = 1500,
        .byte_picoseconds = 80,
        .endpoints = verbs.sizing.endpoints / rails,
        .rails = rails};
}

int device_open(struct verbs_endpoint *own) {
    if (!(own->context = open_named(own->port->name)) ||
        !(own->domain = ibv.alloc_pd(own->context)))
        return device_refused(own, "to open");
    struct ibv_xrcd_init_attr unshared = {.comp_mask =
                                              IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
                                          .fd = -1,
                                          .oflags = O_CREAT};
    if (verbs.shapes[0].type == QUEUE_XRC &&
        !(own->xrc_domain = ibv_open_xrcd(own->context, &unshared)))
        return FAIL(SL_ERR_OTHER, "%s asks for X queues, but the device has no XRC (%s); use S",
                    verbs.sizing.parameters.at[PARAMETER_QUEUES].source, strerror(errno));
    int error = learn_address(own);
    if (!error) error = open_completions(own);
    for (int queue = 0; !error && queue < verbs.queue_count; queue++)
        error = open_queue(own, queue);
    if (error || own->number) return error;
    pairs_probe_inline(own);
    size_t heads = sizeof(struct fragment) + sizeof(union frame);
    verbs.facts.inline_bytes = max_size(verbs.inline_bytes, heads) - heads;
    return SL_SUCCESS;
}

void device_close(struct verbs_endpoint *own) {
    for (int queue = 0; queue < verbs.queue_count; queue++) {
        struct pool *receives = &own->queues[queue].receives;
        if (receives->shared_queue) ibv.destroy_srq(receives->shared_queue);
        pool_destroy(receives);
        pool_destroy(&own->queues[queue].sends);
    }
    if (own->completions) ibv.destroy_cq(own->completions);
    if (own->events) ibv.destroy_comp_channel(own->events);
    if (own->xrc_domain) ibv_close_xrcd(own->xrc_domain);
    if (own->domain) ibv.dealloc_pd(own->domain);
    if (own->context) ibv.close_device(own->context);
}
