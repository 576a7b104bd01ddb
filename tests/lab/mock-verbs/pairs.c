/* The mock's queue pairs and shared receive queues. */
#include "mock.h"

#include <stdlib.h>

enum {
    CONNECTED_INIT = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
    PATH = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN,
    AS_RESPONDER = IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
    AS_REQUESTER = IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                   IBV_QP_MAX_QP_RD_ATOMIC,
    RETRY_FOR_EVER = 7,
};

/* What each step up to a state must set, by Linux's qp_state_table. */
static const int required[][IBV_QPS_RTS + 1] = {
    [IBV_QPT_RC] = {0, CONNECTED_INIT, PATH | AS_RESPONDER, AS_REQUESTER},
    [IBV_QPT_UD] = {0, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY, 0, IBV_QP_SQ_PSN},
    [IBV_QPT_XRC_SEND] = {0, CONNECTED_INIT, PATH, AS_REQUESTER},
    [IBV_QPT_XRC_RECV] = {0, CONNECTED_INIT, PATH | AS_RESPONDER, IBV_QP_SQ_PSN | IBV_QP_TIMEOUT},
};

static size_t live_pairs;

static uint32_t add_queue(int node, uint32_t capacity, bool xrc) {
    uint32_t number = ++fabric->queue_count;
    REQUIRE(number < QUEUES);
    fabric->queues[number] =
        (struct receive_queue){node, true, xrc, fifo_new(capacity, sizeof(struct receive))};
    return number;
}

struct ibv_srq *create_queue(struct ibv_context *context, struct ibv_srq_init_attr_ex *wanted) {
    bool xrc = wanted->srq_type == IBV_SRQT_XRC;
    REQUIRE(wanted->pd && wanted->attr.max_wr && wanted->attr.max_sge);
    REQUIRE(!xrc || (wanted->xrcd && wanted->cq &&
                     wanted->comp_mask == (IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
                                           IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ)));
    errno = EINVAL;
    if (wanted->attr.max_wr > MOST_ENTRIES || getenv("MOCK_VERBS_LEAN")) return NULL;
    struct ibv_srq *queue = object_new(sizeof *queue);
    fabric_lock();
    *queue = (struct ibv_srq){.context = context,
                              .handle = add_queue(node_of(context), wanted->attr.max_wr, xrc)};
    fabric_unlock();
    return queue;
}

struct ibv_srq *ibv_create_srq(struct ibv_pd *domain, struct ibv_srq_init_attr *wanted) {
    return create_queue(domain->context,
                        &(struct ibv_srq_init_attr_ex){.attr = wanted->attr, .pd = domain});
}

int ibv_destroy_srq(struct ibv_srq *queue) {
    fabric_lock();
    for (uint32_t number = 1; number <= fabric->pair_count; number++)
        REQUIRE(fabric->pairs[number].receive_queue != queue->handle ||
                fabric->pairs[number].state == IBV_QPS_UNKNOWN);
    fabric->queues[queue->handle].alive = false;
    fabric_unlock();
    return object_free(queue);
}

static void check_wanted(const struct ibv_qp_init_attr_ex *wanted) {
    if (wanted->qp_type == IBV_QPT_XRC_RECV) {
        REQUIRE(wanted->comp_mask == IBV_QP_INIT_ATTR_XRCD && wanted->xrcd && !wanted->srq);
        return;
    }
    REQUIRE(wanted->comp_mask == IBV_QP_INIT_ATTR_PD && wanted->pd);
    REQUIRE(wanted->send_cq && wanted->cap.max_send_wr && wanted->cap.max_send_sge);
    if (wanted->qp_type == IBV_QPT_XRC_SEND)
        REQUIRE(!wanted->srq && !wanted->cap.max_recv_wr);
    else if (wanted->srq)
        REQUIRE(wanted->recv_cq && !fabric->queues[wanted->srq->handle].xrc);
    else
        REQUIRE(wanted->recv_cq && wanted->cap.max_recv_wr && wanted->cap.max_recv_sge);
}

struct ibv_qp *create_pair(struct ibv_context *context, struct ibv_qp_init_attr_ex *wanted) {
    check_wanted(wanted);
    REQUIRE(!wanted->send_cq || wanted->send_cq->context == context);
    REQUIRE(!wanted->srq || wanted->srq->context == context);
    errno = EINVAL;
    if (wanted->cap.max_inline_data > MOST_INLINE) return NULL;
    fabric_lock();
    uint32_t number = ++fabric->pair_count;
    REQUIRE(number < PAIRS);
    struct pair *pair = &fabric->pairs[number];
    *pair = (struct pair){.node = node_of(context),
                          .type = wanted->qp_type,
                          .most_inline = wanted->cap.max_inline_data,
                          .owns_queue = !wanted->srq && wanted->cap.max_recv_wr,
                          .requests = fifo_new(wanted->cap.max_send_wr, sizeof(struct request))};
    if (wanted->srq) pair->receive_queue = wanted->srq->handle;
    if (pair->owns_queue)
        pair->receive_queue = add_queue(node_of(context), wanted->cap.max_recv_wr, false);
    if (++live_pairs > counts.queue_pairs) counts.queue_pairs = live_pairs;
    fabric_unlock();
    struct ibv_qp *handle = object_new(sizeof *handle);
    *handle = (struct ibv_qp){.context = context, .qp_num = number, .qp_type = wanted->qp_type};
    return handle;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *domain, struct ibv_qp_init_attr *wanted) {
    REQUIRE(wanted->qp_type == IBV_QPT_RC || wanted->qp_type == IBV_QPT_UD);
    return create_pair(domain->context,
                       &(struct ibv_qp_init_attr_ex){.send_cq = wanted->send_cq,
                                                     .recv_cq = wanted->recv_cq,
                                                     .srq = wanted->srq,
                                                     .cap = wanted->cap,
                                                     .qp_type = wanted->qp_type,
                                                     .comp_mask = IBV_QP_INIT_ATTR_PD,
                                                     .pd = domain});
}

static void apply(struct pair *pair, const struct ibv_qp_attr *change, int fields) {
    if (fields & IBV_QP_PORT) REQUIRE(change->port_num == ACTIVE_PORT);
    if (fields & IBV_QP_PKEY_INDEX)
        REQUIRE(change->pkey_index == (getenv("MOCK_VERBS_PARTITION") ? OWN_PARTITION : 0));
    if (fields & IBV_QP_MAX_QP_RD_ATOMIC) pair->reads_out = change->max_rd_atomic;
    if (fields & IBV_QP_MAX_DEST_RD_ATOMIC) pair->reads_in = change->max_dest_rd_atomic;
    REQUIRE(pair->reads_out <= MOST_READS && pair->reads_in <= MOST_READS);
    if (fields & IBV_QP_QKEY) pair->queue_key = change->qkey;
    if (fields & IBV_QP_ACCESS_FLAGS) pair->access = change->qp_access_flags;
    if (fields & IBV_QP_SQ_PSN) pair->send_packet = change->sq_psn;
    if (fields & IBV_QP_RNR_RETRY) pair->waits_for_buffers = change->rnr_retry == RETRY_FOR_EVER;
    if (!(fields & IBV_QP_AV)) return;
    REQUIRE(change->path_mtu >= IBV_MTU_256 && change->path_mtu <= IBV_MTU_2048);
    REQUIRE(change->rq_psn < 1 << 24);
    pair->far_node = path_node(&change->ah_attr);
    pair->far_pair = change->dest_qp_num;
    pair->receive_packet = change->rq_psn;
    pair->mtu = change->path_mtu;
    counts.mtu = (size_t)128 << pair->mtu;
}

int ibv_modify_qp(struct ibv_qp *handle, struct ibv_qp_attr *change, int fields) {
    struct pair *pair = &fabric->pairs[handle->qp_num];
    fabric_lock();
    if (change->qp_state == IBV_QPS_ERR) {
        REQUIRE(fields == IBV_QP_STATE);
    } else {
        REQUIRE(change->qp_state == pair->state + 1 && change->qp_state <= IBV_QPS_RTS);
        REQUIRE(fields == (IBV_QP_STATE | required[pair->type][change->qp_state]));
        apply(pair, change, fields);
    }
    pair->state = change->qp_state;
    if (pair->state == IBV_QPS_ERR) run_all_pairs();
    fabric_unlock();
    return 0;
}

int ibv_destroy_qp(struct ibv_qp *handle) {
    struct pair *pair = &fabric->pairs[handle->qp_num];
    fabric_lock();
    pair->state = IBV_QPS_UNKNOWN;
    pair->requests.count = 0;
    if (pair->owns_queue) fabric->queues[pair->receive_queue].alive = false;
    run_all_pairs(); /* Those that wait for its buffers fail. */
    live_pairs--;
    fabric_unlock();
    return object_free(handle);
}
