/* A connection's queue pairs: one for each receive queue, or with XRC one for each direction. */
#include "base/error.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "transport/verbs/rdma/state.h"

#include <errno.h>
#include <unistd.h>

enum {
    PACKET_NUMBER_MASK = (1 << 24) - 1,
    HOP_LIMIT = 64,
    /* A sender that finds no receive buffer tries again every 0.64 ms, for as long as it takes. */
    NOT_READY_TIMER = 12,
    NOT_READY_FOR_EVER = 7,
    INLINE_STEP = 16,
};

static COLD _Noreturn void give_up(const struct connection *connection, const char *what) {
    device_refused(connection->own, what);
    fatal("cannot connect to %s: %s. `sluice plan` shows what the receive queues need",
          connection_describe(connection), error_detail());
}

struct ibv_ah_attr pairs_path(const struct connection *connection) {
    const struct verbs_port *port = connection->own->port;
    const struct verbs_address *address = &connection->address;
    struct ibv_ah_attr path = {.dlid = address->lid,
                               .sl = (uint8_t)settings.verbs_service_level,
                               .is_global = port->is_routed || address->is_routed,
                               .port_num = port->number,
                               .grh = {.sgid_index = port->gid_index,
                                       .hop_limit = HOP_LIMIT,
                                       .traffic_class = (uint8_t)settings.verbs_traffic_class}};
    memcpy(path.grh.dgid.raw, address->gid, sizeof address->gid);
    return path;
}

static struct ibv_qp_cap send_capacity(uint32_t depth) {
    return (struct ibv_qp_cap){
        .max_send_wr = depth, .max_send_sge = 1, .max_inline_data = verbs.inline_bytes};
}

static struct ibv_qp *create_xrc(struct verbs_endpoint *own, struct ibv_qp_init_attr_ex wanted) {
    struct verbs_context *extended = verbs_get_ctx_op(own->context, create_qp_ex);
    errno = EOPNOTSUPP;
    return extended ? extended->create_qp_ex(own->context, &wanted) : NULL;
}

static struct ibv_qp *create_xrc_sender(struct verbs_endpoint *own) {
    uint32_t depth = 0;
    for (int queue = 0; queue < verbs.queue_count; queue++) depth += verbs.sizing.depths[queue];
    return create_xrc(own, (struct ibv_qp_init_attr_ex){.qp_type = IBV_QPT_XRC_SEND,
                                                        .send_cq = own->completions,
                                                        .cap = send_capacity(depth),
                                                        .comp_mask = IBV_QP_INIT_ATTR_PD,
                                                        .pd = own->domain});
}

static struct ibv_qp *create_for_queue(struct verbs_endpoint *own, int queue) {
    const struct queue *shape = &verbs.shapes[queue];
    struct ibv_qp_init_attr wanted = {.qp_type = IBV_QPT_RC,
                                      .send_cq = own->completions,
                                      .recv_cq = own->completions,
                                      .srq = own->queues[queue].receives.shared_queue,
                                      .cap = send_capacity(verbs.sizing.depths[queue])};
    if (!wanted.srq) {
        wanted.cap.max_recv_wr = shape->count + shape->reserve;
        wanted.cap.max_recv_sge = 1;
    }
    return ibv.create_qp(own->domain, &wanted);
}

/* No query gives the limit. */
void pairs_probe_inline(struct verbs_endpoint *own) {
    for (; verbs.inline_bytes;
         verbs.inline_bytes = verbs.inline_bytes / 2 & -(uint32_t)INLINE_STEP) {
        struct ibv_qp *trial = own->xrc_domain ? create_xrc_sender(own) : create_for_queue(own, 0);
        if (!trial) continue;
        ibv.destroy_qp(trial);
        return;
    }
}

static void modify(const struct connection *connection, struct ibv_qp *pair,
                   struct ibv_qp_attr change, int fields) {
    if (connection->link->failed || !(errno = ibv.modify_qp(pair, &change, IBV_QP_STATE | fields)))
        return;
    /* RoCE asks the peer's host for its address. */
    if (!job.survives || !(fields & IBV_QP_AV)) give_up(connection, "to set up a queue pair");
    link_fail(verbs.host, connection->link, "%s: %s", connection_describe(connection),
              strerror(errno));
}

static struct ibv_qp *initialised(const struct connection *connection, struct ibv_qp *pair) {
    if (!pair) give_up(connection, "a queue pair");
    modify(connection, pair,
           (struct ibv_qp_attr){.qp_state = IBV_QPS_INIT,
                                .pkey_index = connection->own->port->partition_index,
                                .port_num = connection->own->port->number,
                                .qp_access_flags = (unsigned)rdma_access(verbs.facts.rdma_kinds)},
           IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
    return pair;
}

static void stock_per_peer(struct connection *connection, int index) {
    const struct queue *shape = &verbs.shapes[index];
    struct peer_queue *queue = &connection->queues[index];
    queue->credits = shape->count;
    queue->receives = (struct pool){.own = connection->own,
                                    .buffer_bytes = (uint32_t)queue_buffer_bytes(shape),
                                    .queue = (uint8_t)index,
                                    .queue_pair = queue->queue_pair,
                                    .connection = connection};
    connection->own->spare_completions -= shape->count + shape->reserve;
    errno = ENOSPC;
    if (connection->own->spare_completions < 0)
        give_up(connection, "completions for more P queues");
    if (!pool_grow(&queue->receives, shape->count + shape->reserve, SLOT_RECEIVE))
        give_up(connection, "receive buffers");
    pool_post_receives(&queue->receives);
}

void pairs_create(struct connection *connection) {
    if (getentropy(&connection->first_packet, sizeof connection->first_packet))
        fatal("cannot get random bytes: %s", strerror(errno));
    connection->first_packet &= PACKET_NUMBER_MASK;
    struct ibv_qp *sender = NULL;
    if (connection->own->xrc_domain) {
        sender = initialised(connection, create_xrc_sender(connection->own));
        connection->xrc_receiver = initialised(
            connection, create_xrc(connection->own, (struct ibv_qp_init_attr_ex){
                                                        .qp_type = IBV_QPT_XRC_RECV,
                                                        .comp_mask = IBV_QP_INIT_ATTR_XRCD,
                                                        .xrcd = connection->own->xrc_domain}));
    }
    for (int index = 0; index < verbs.queue_count; index++) {
        struct peer_queue *queue = &connection->queues[index];
        queue->queue_pair =
            sender ? sender : initialised(connection, create_for_queue(connection->own, index));
        queue->room = verbs.sizing.depths[index];
        if (verbs.shapes[index].type == QUEUE_PER_PEER) stock_per_peer(connection, index);
    }
    connection->state = CONNECTION_DIALLING;
}

void pairs_describe(const struct connection *connection, struct pair_numbers *numbers) {
    const struct verbs_endpoint *own = connection->own;
    *numbers = (struct pair_numbers){.first_packet = connection->first_packet};
    if (!connection->queues[0].queue_pair) return;
    for (int queue = 0; queue < verbs.queue_count; queue++)
        numbers->queues[queue] = own->xrc_domain ? own->queues[queue].xrc_number
                                                 : connection->queues[queue].queue_pair->qp_num;
    if (!own->xrc_domain) return;
    numbers->xrc_sender = connection->queues[0].queue_pair->qp_num;
    numbers->xrc_receiver = connection->xrc_receiver->qp_num;
}

static void lead_to(const struct connection *connection, struct ibv_qp *pair, uint32_t number,
                    uint32_t first_packet) {
    uint8_t reads = (uint8_t)min_size(connection->own->address.reads_in_flight,
                                      connection->address.reads_in_flight);
    int as_receiver = IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
    modify(connection, pair,
           (struct ibv_qp_attr){.qp_state = IBV_QPS_RTR,
                                .path_mtu = (enum ibv_mtu)min_size(connection->own->address.mtu,
                                                                   connection->address.mtu),
                                .dest_qp_num = number,
                                .rq_psn = first_packet,
                                .max_dest_rd_atomic = reads,
                                .min_rnr_timer = NOT_READY_TIMER,
                                .ah_attr = pairs_path(connection)},
           IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
               (pair->qp_type == IBV_QPT_XRC_SEND ? 0 : as_receiver));
    if (pair->qp_type == IBV_QPT_XRC_RECV) return;
    modify(connection, pair,
           (struct ibv_qp_attr){.qp_state = IBV_QPS_RTS,
                                .sq_psn = connection->first_packet,
                                .timeout = (uint8_t)settings.verbs_timeout,
                                .retry_cnt = (uint8_t)settings.verbs_retry_count,
                                .rnr_retry = NOT_READY_FOR_EVER,
                                .max_rd_atomic = reads},
           IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
               IBV_QP_MAX_QP_RD_ATOMIC);
}

void pairs_connect(struct connection *connection, const struct pair_numbers *far) {
    if (connection->own->xrc_domain) {
        lead_to(connection, connection->xrc_receiver, far->xrc_sender, far->first_packet);
        lead_to(connection, connection->queues[0].queue_pair, far->xrc_receiver, far->first_packet);
    }
    for (int index = 0; index < verbs.queue_count; index++) {
        struct peer_queue *queue = &connection->queues[index];
        if (connection->own->xrc_domain)
            queue->remote_queue = far->queues[index];
        else
            lead_to(connection, queue->queue_pair, far->queues[index], far->first_packet);
    }
    connection->state = CONNECTION_READY;
    if (connection->link->failed) connection_ended(connection);
}

static int pair_count(const struct connection *connection) {
    return connection->own->xrc_domain ? 1 : verbs.queue_count;
}

bool pairs_write_in_order(const struct connection *connection) {
    if (!ibv.data_in_order) return false;
    for (int index = 0; index < pair_count(connection); index++) {
        struct ibv_qp *xrc = connection->xrc_receiver;
        if (ibv.data_in_order(xrc ? xrc : connection->queues[index].queue_pair, IBV_WR_RDMA_WRITE,
                              0) != 1)
            return false;
    }
    return true;
}

void pairs_flush(const struct connection *connection) {
    for (int index = 0; index < pair_count(connection); index++)
        ibv.modify_qp(connection->queues[index].queue_pair,
                      &(struct ibv_qp_attr){.qp_state = IBV_QPS_ERR}, IBV_QP_STATE);
}

void pairs_destroy(struct connection *connection) {
    if (connection->xrc_receiver) ibv.destroy_qp(connection->xrc_receiver);
    for (int index = 0; index < pair_count(connection); index++) {
        struct peer_queue *queue = &connection->queues[index];
        if (queue->queue_pair) ibv.destroy_qp(queue->queue_pair);
        pool_destroy(&queue->receives);
    }
}
