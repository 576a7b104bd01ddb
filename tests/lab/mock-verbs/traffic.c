/* The mock's work requests. Data is read when a request runs, which may be after it is posted. */
#include "mock.h"
#include "random.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/uio.h>

enum { PUT_OFF_ONE_IN = 4, LOSE_ONE_IN = 16, NO_BUFFER_YET = -1 };

static bool one_in(int odds) {
    static uint64_t seed;
    if (!seed) seed = random_seed() + (uint64_t)fabric->node_count;
    return !random_below(&seed, odds);
}

static void transfer(int node, uint64_t address, void *data, size_t bytes, bool to_node) {
    struct iovec near = {data, bytes}, far = {(void *)(uintptr_t)(address & ~GPU_BIT), bytes};
    ssize_t done = (to_node ? process_vm_writev : process_vm_readv)(fabric->nodes[node].process,
                                                                    &near, 1, &far, 1, 0);
    REQUIRE(done == (ssize_t)bytes || errno == ESRCH);
}

static void check_local(int node, struct ibv_sge place, int access) {
    REQUIRE(region_allows(node, place.lkey, place.addr, place.length, access));
}

int ibv_query_qp_data_in_order(struct ibv_qp *handle, enum ibv_wr_opcode op, uint32_t flags) {
    enum ibv_qp_type type = fabric->pairs[handle->qp_num].type;
    REQUIRE(op == IBV_WR_RDMA_WRITE && !flags && (type == IBV_QPT_RC || type == IBV_QPT_XRC_RECV));
    return !getenv("MOCK_VERBS_UNORDERED");
}

/* Puts a request's data at an address. */
static void carry(int from, const struct request *request, int to, uint64_t address) {
    size_t bytes = request->place.length;
    char *data = malloc(bytes);
    REQUIRE(bytes && data);
    if (request->wanted.send_flags & IBV_SEND_INLINE) {
        memcpy(data, request->inline_data, bytes);
    } else {
        check_local(from, request->place, 0);
        transfer(from, request->place.addr, data, bytes, false);
    }
    size_t last = request->wanted.opcode != IBV_WR_SEND;
    if (last && getenv("MOCK_VERBS_UNORDERED")) {
        transfer(to, address + bytes - 1, data + bytes - 1, 1, true);
        sched_yield();
    }
    transfer(to, address, data, bytes - last, true);
    if (last) transfer(to, address + bytes - 1, data + bytes - 1, 1, true);
    free(data);
}

static void land(int from, const struct request *request, struct receive_queue *queue,
                 uint32_t offset) {
    struct receive receive = *(struct receive *)fifo_first(&queue->receives);
    fifo_drop(&queue->receives);
    struct ibv_wc visible = {.wr_id = receive.id,
                             .opcode = IBV_WC_RECV_RDMA_WITH_IMM,
                             .byte_len = offset + request->place.length,
                             .imm_data = request->wanted.imm_data};
    if (request->wanted.opcode == IBV_WR_SEND) {
        REQUIRE(visible.byte_len <= receive.place.length);
        check_local(queue->node, receive.place, IBV_ACCESS_LOCAL_WRITE);
        carry(from, request, queue->node, receive.place.addr + offset);
        visible.opcode = IBV_WC_RECV;
    }
    node_complete(queue->node, (struct completion){.visible = visible});
}

static void run_datagram(const struct pair *pair, const struct request *request, int far_node) {
    REQUIRE(request->wanted.opcode == IBV_WR_SEND && request->wanted.wr.ud.remote_qpn < PAIRS);
    const struct pair *far = &fabric->pairs[request->wanted.wr.ud.remote_qpn];
    REQUIRE(far->type == IBV_QPT_UD && far->node == far_node);
    REQUIRE(far->queue_key == request->wanted.wr.ud.remote_qkey && far->queue_key <= INT32_MAX);
    struct receive_queue *queue = &fabric->queues[far->receive_queue];
    if (queue->alive && queue->receives.count && !one_in(LOSE_ONE_IN))
        land(pair->node, request, queue, sizeof(struct ibv_grh));
}

static void check_ends_agree(const struct pair *pair, const struct pair *far) {
    REQUIRE(far->state >= IBV_QPS_RTR && far->node == pair->far_node && far->mtu == pair->mtu);
    REQUIRE(far->far_node == pair->node && &fabric->pairs[far->far_pair] == pair);
    REQUIRE(far->receive_packet == pair->send_packet);
    REQUIRE(pair->reads_out && pair->reads_out <= far->reads_in);
    REQUIRE(far->type == (pair->type == IBV_QPT_RC ? IBV_QPT_RC : IBV_QPT_XRC_RECV));
}

static void run_rdma(const struct pair *pair, const struct request *request) {
    const struct pair *far = &fabric->pairs[pair->far_pair];
    bool reads = request->wanted.opcode == IBV_WR_RDMA_READ;
    int access = reads ? IBV_ACCESS_REMOTE_READ : IBV_ACCESS_REMOTE_WRITE;
    struct ibv_sge remote = {request->wanted.wr.rdma.remote_addr, request->place.length,
                             request->wanted.wr.rdma.rkey};
    REQUIRE(far->access & (uint32_t)access);
    REQUIRE(region_allows(far->node, remote.lkey, remote.addr, remote.length, access));
    if (!reads) {
        carry(pair->node, request, far->node, remote.addr);
        return;
    }
    check_local(pair->node, request->place, IBV_ACCESS_LOCAL_WRITE);
    carry(far->node, &(struct request){.place = remote}, pair->node, request->place.addr);
}

static bool is_atomic(enum ibv_wr_opcode opcode) {
    return opcode == IBV_WR_ATOMIC_FETCH_AND_ADD || opcode == IBV_WR_ATOMIC_CMP_AND_SWP;
}

/* The device's lock makes it atomic among the device's own operations. */
static void run_atomic(const struct pair *pair, const struct request *request) {
    const struct pair *far = &fabric->pairs[pair->far_pair];
    const struct ibv_send_wr *wanted = &request->wanted;
    uint64_t address = wanted->wr.atomic.remote_addr, operand = wanted->wr.atomic.compare_add,
             old = 0;
    REQUIRE(!getenv("MOCK_VERBS_LEAN"));
    REQUIRE(far->access & IBV_ACCESS_REMOTE_ATOMIC && address % 8 == 0 &&
            request->place.length == 8);
    REQUIRE(region_allows(far->node, wanted->wr.atomic.rkey, address, 8, IBV_ACCESS_REMOTE_ATOMIC));
    check_local(pair->node, request->place, IBV_ACCESS_LOCAL_WRITE);
    transfer(far->node, address, &old, sizeof old, false);
    uint64_t updated = wanted->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD ? old + operand
                       : old == operand                              ? wanted->wr.atomic.swap
                                                                     : old;
    transfer(far->node, address, &updated, sizeof updated, true);
    transfer(pair->node, request->place.addr, &old, sizeof old, true);
}

/* Returns the completion's status, or NO_BUFFER_YET. */
static int run_request(const struct pair *pair, const struct request *request) {
    const struct pair *far = &fabric->pairs[pair->far_pair];
    if (pair->state == IBV_QPS_ERR) return IBV_WC_WR_FLUSH_ERR;
    if (far->state >= IBV_QPS_ERR) return IBV_WC_RETRY_EXC_ERR;
    check_ends_agree(pair, far);
    bool xrc = pair->type == IBV_QPT_XRC_SEND;
    uint32_t number = xrc ? request->wanted.qp_type.xrc.remote_srqn : far->receive_queue;
    REQUIRE(number && number <= fabric->queue_count);
    struct receive_queue *queue = &fabric->queues[number];
    REQUIRE(queue->alive && queue->node == far->node && queue->xrc == xrc);
    enum ibv_wr_opcode opcode = request->wanted.opcode;
    bool takes_buffer = opcode == IBV_WR_SEND || opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
    if (takes_buffer && !queue->receives.count)
        return pair->waits_for_buffers ? NO_BUFFER_YET : IBV_WC_RNR_RETRY_EXC_ERR;
    if (opcode != IBV_WR_SEND) (is_atomic(opcode) ? run_atomic : run_rdma)(pair, request);
    if (takes_buffer) land(pair->node, request, queue, 0);
    return IBV_WC_SUCCESS;
}

static void complete(struct pair *pair, uint64_t id, int status) {
    node_complete(pair->node,
                  (struct completion){{.wr_id = id, .status = (enum ibv_wc_status)status},
                                      (uint32_t)(pair - fabric->pairs)});
}

static void flush_receives(const struct pair *pair) {
    struct fifo *receives = &fabric->queues[pair->receive_queue].receives;
    for (const struct receive *receive; (receive = fifo_first(receives)); fifo_drop(receives))
        node_complete(pair->node, (struct completion){.visible = {.wr_id = receive->id,
                                                                  .status = IBV_WC_WR_FLUSH_ERR}});
}

static void run_pair(struct pair *pair) {
    for (const struct request *request; (request = fifo_first(&pair->requests));) {
        int status = run_request(pair, request);
        if (status == NO_BUFFER_YET) return;
        if (status) pair->state = IBV_QPS_ERR;
        complete(pair, request->wanted.wr_id, status);
        fifo_drop(&pair->requests);
    }
    if (pair->state == IBV_QPS_ERR && pair->owns_queue) flush_receives(pair);
}

/* The newest first, so that a connection's later queue pairs overtake its earlier ones. */
void run_all_pairs(void) {
    fabric->work_put_off = false;
    for (uint32_t number = fabric->pair_count; number; number--) run_pair(&fabric->pairs[number]);
}

static void count_request(const struct pair *pair, const struct ibv_send_wr *wanted) {
    uint32_t bytes = wanted->sg_list->length;
    counts.sends += wanted->opcode == IBV_WR_SEND;
    counts.reads += wanted->opcode == IBV_WR_RDMA_READ;
    counts.reads_by_device[fabric->nodes[pair->node].device] += wanted->opcode == IBV_WR_RDMA_READ;
    counts.atomics += is_atomic(wanted->opcode);
    counts.writes +=
        wanted->opcode == IBV_WR_RDMA_WRITE || wanted->opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
    counts.inline_sends += !!(wanted->send_flags & IBV_SEND_INLINE);
    counts.xrc_sends += pair->type == IBV_QPT_XRC_SEND;
    if (wanted->opcode == IBV_WR_SEND && bytes > counts.largest_send) counts.largest_send = bytes;
}

int post_send(struct ibv_qp *handle, struct ibv_send_wr *wanted, struct ibv_send_wr **refused) {
    (void)refused;
    struct pair *pair = &fabric->pairs[handle->qp_num];
    REQUIRE(!wanted->next && wanted->num_sge == 1 && wanted->send_flags & IBV_SEND_SIGNALED);
    struct request request = {.wanted = *wanted, .place = *wanted->sg_list};
    if (wanted->send_flags & IBV_SEND_INLINE) {
        REQUIRE(request.place.length <= pair->most_inline && wanted->opcode != IBV_WR_RDMA_READ &&
                !is_atomic(wanted->opcode));
        memcpy(request.inline_data, (void *)(uintptr_t)request.place.addr, request.place.length);
    }
    fabric_lock();
    REQUIRE(pair->state == IBV_QPS_RTS || pair->state == IBV_QPS_ERR);
    REQUIRE(pair->outstanding < pair->requests.capacity);
    pair->outstanding++;
    if (pair->type == IBV_QPT_UD) {
        run_datagram(pair, &request, (int)wanted->wr.ud.ah->handle);
        complete(pair, wanted->wr_id, IBV_WC_SUCCESS);
    } else {
        count_request(pair, wanted);
        fifo_push(&pair->requests, &request);
        /* One that has not armed its queue will make another call before it sleeps. */
        if (fabric->nodes[pair->node].armed || fabric->nodes[pair->far_node].armed ||
            !one_in(PUT_OFF_ONE_IN))
            run_pair(pair);
        else
            fabric->work_put_off = true;
    }
    fabric_unlock();
    return 0;
}

static int add_receives(uint32_t number, const struct ibv_recv_wr *wanted) {
    struct fifo *receives = &fabric->queues[number].receives;
    fabric_lock();
    bool senders_may_wait = !receives->count;
    for (; wanted; wanted = wanted->next) {
        REQUIRE(wanted->num_sge == 1);
        check_local(fabric->queues[number].node, *wanted->sg_list, IBV_ACCESS_LOCAL_WRITE);
        bool room_in_receive_queue =
            fifo_push(receives, &(struct receive){wanted->wr_id, *wanted->sg_list});
        REQUIRE(room_in_receive_queue);
    }
    if (senders_may_wait) run_all_pairs();
    fabric_unlock();
    return 0;
}

int post_receive(struct ibv_qp *handle, struct ibv_recv_wr *wanted, struct ibv_recv_wr **refused) {
    (void)refused;
    const struct pair *pair = &fabric->pairs[handle->qp_num];
    REQUIRE(pair->owns_queue && pair->state >= IBV_QPS_INIT);
    return add_receives(pair->receive_queue, wanted);
}

int post_shared(struct ibv_srq *handle, struct ibv_recv_wr *wanted, struct ibv_recv_wr **refused) {
    (void)refused;
    return add_receives(handle->handle, wanted);
}

int poll_completions(struct ibv_cq *handle, int most, struct ibv_wc *completions) {
    struct fifo *queue = &fabric->nodes[node_of(handle->context)].completions;
    if (!fabric->work_put_off && !*(volatile uint32_t *)&queue->count) return 0;
    fabric_lock();
    if (fabric->work_put_off) run_all_pairs();
    int count = 0;
    for (const struct completion *next; count < most && (next = fifo_first(queue));) {
        completions[count++] = next->visible;
        if (next->sending_pair) fabric->pairs[next->sending_pair].outstanding--;
        fifo_drop(queue);
    }
    fabric_unlock();
    return count;
}

/* As with a real device, completions that are there already cause no event. */
int request_event(struct ibv_cq *handle, int solicited_only) {
    REQUIRE(!solicited_only);
    fabric_lock();
    if (fabric->work_put_off) run_all_pairs();
    fabric->nodes[node_of(handle->context)].armed = true;
    fabric_unlock();
    return 0;
}
