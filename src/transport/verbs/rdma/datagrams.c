/* Sets up connections with datagrams, so that a peer costs no socket.
 *
 * Both ends do the same, so it does not matter who calls first. A datagram gives its sender's queue
 * pairs and state, is answered unless that state is open, and is repeated until this end is open.
 * It is signed with the job's secret. Two ranks connect once, so a replay is only a repeat. */
#include "base/clock.h"
#include "base/error.h"
#include "boot/boot.h"
#include "transport/verbs/rdma/state.h"

#include <errno.h>
#include <sodium/crypto_auth_hmacsha256.h>

enum {
    FIRST_INTERVAL = 20 * MILLISECOND,
    LONGEST_INTERVAL = SECOND,
    SECONDS_BEFORE_WARNING = 60,
    SECONDS_TO_ANSWER_AT_END = 30,
};

struct datagram {
    process_id from, to;
    uint32_t state;
    struct pair_numbers pairs;
    uint8_t signature[crypto_auth_hmacsha256_BYTES];
};

_Static_assert(sizeof(struct ibv_grh) + sizeof(struct datagram) <= DATAGRAM_BUFFER_BYTES,
               "a datagram arrives behind a routing header");

/* Keys with the top bit set are privileged. */
static uint32_t queue_key(void) {
    return job.id & INT32_MAX;
}

static bool advance(struct verbs_endpoint *own, enum ibv_qp_state state, int fields) {
    struct ibv_qp_attr change = {.qp_state = state,
                                 .qkey = queue_key(),
                                 .pkey_index = own->port->partition_index,
                                 .port_num = own->port->number};
    return !(errno = ibv.modify_qp(own->datagrams.queue_pair, &change, IBV_QP_STATE | fields));
}

int datagrams_open(struct verbs_endpoint *own) {
    own->datagrams.queue_pair = ibv.create_qp(
        own->domain,
        &(struct ibv_qp_init_attr){.qp_type = IBV_QPT_UD,
                                   .send_cq = own->completions,
                                   .recv_cq = own->completions,
                                   .cap = {.max_send_wr = DATAGRAM_SENDS,
                                           .max_recv_wr = verbs.sizing.datagram_receives,
                                           .max_send_sge = 1,
                                           .max_recv_sge = 1}});
    own->datagrams.sends = own->datagrams.receives = (struct pool){
        .own = own, .buffer_bytes = DATAGRAM_BUFFER_BYTES, .queue_pair = own->datagrams.queue_pair};
    if (!own->datagrams.queue_pair ||
        !advance(own, IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY) ||
        !advance(own, IBV_QPS_RTR, 0) || !advance(own, IBV_QPS_RTS, IBV_QP_SQ_PSN) ||
        !pool_grow(&own->datagrams.sends, DATAGRAM_SENDS, SLOT_DATAGRAM_SEND) ||
        !pool_grow(&own->datagrams.receives, verbs.sizing.datagram_receives, SLOT_DATAGRAM_RECEIVE))
        return device_refused(own, "a queue pair for datagrams");
    pool_post_receives(&own->datagrams.receives);
    own->address.datagram_queue = own->datagrams.queue_pair->qp_num;
    return SL_SUCCESS;
}

void datagrams_close(struct verbs_endpoint *own) {
    if (own->datagrams.queue_pair) ibv.destroy_qp(own->datagrams.queue_pair);
    pool_destroy(&own->datagrams.sends);
    pool_destroy(&own->datagrams.receives);
}

static void send_datagram(struct connection *connection) {
    if (!connection->address.datagram_queue) return;
    struct ibv_ah_attr path = pairs_path(connection);
    if (!connection->datagram_path)
        connection->datagram_path = ibv.create_ah(connection->own->domain, &path);
    if (!connection->datagram_path && job.survives) { /* RoCE asks the host for its address. */
        connection_failed(connection, "there is no route to it; check verbs_gid_index");
        return;
    }
    if (!connection->datagram_path)
        fatal("%s has no route to %s (%s); check the settings verbs_include and verbs_gid_index",
              connection->own->port->name, connection_describe(connection), strerror(errno));
    struct slot *slot = pool_take_slot(&connection->own->datagrams.sends);
    struct datagram *datagram = (struct datagram *)slot->data;
    datagram->from = process_of(job.id, job.rank);
    datagram->to = connection->link->process;
    datagram->state = connection->state;
    pairs_describe(connection, &datagram->pairs);
    crypto_auth_hmacsha256(datagram->signature, (uint8_t *)datagram,
                           offsetof(struct datagram, signature), job.secret);
    struct ibv_send_wr *refused;
    struct ibv_send_wr request = {
        .wr_id = (uintptr_t)slot,
        .sg_list = &(struct ibv_sge){(uintptr_t)datagram, sizeof *datagram, slot->key},
        .num_sge = 1,
        .opcode = IBV_WR_SEND,
        .send_flags = IBV_SEND_SIGNALED,
        .wr.ud = {connection->datagram_path, connection->address.datagram_queue, queue_key()}};
    int cause = ibv_post_send(connection->own->datagrams.queue_pair, &request, &refused);
    if (cause) fatal("%s refused a datagram: %s", connection->own->port->name, strerror(cause));
}

static int64_t seconds_of(struct stopwatch *silence) {
    return stopwatch_read(silence, 2 * (int64_t)LONGEST_INTERVAL) / SECOND;
}

/* A rank that computes does not answer either, so silence is no failure. */
static void warn_if_overdue(struct connection *connection) {
    static atomic_bool warned;
    if (warned || list_empty(&connection->packets) ||
        seconds_of(&connection->silence) < SECONDS_BEFORE_WARNING)
        return;
    warned = true;
    warn_user("%s has not answered on %s for %d s. Unless it is computing, check the settings "
              "verbs_include and verbs_gid_index, or use TCP with --mca btl ^verbs",
              connection_describe(connection), connection->own->port->name, SECONDS_BEFORE_WARNING);
}

/* At the end no rank computes, so one that stays silent has closed or is stopped. Only a relay can
 * still need a first packet, and it does not close without its neighbours' last words. */
static bool has_closed(struct connection *connection) {
    LIST_FOR_EACH_ITEM (struct packet, packet, &connection->packets, queue)
        if (packet->kind >= PACKET_FRAGMENT) return false;
    return verbs.ending && seconds_of(&connection->silence_at_end) >= SECONDS_TO_ANSWER_AT_END;
}

bool datagrams_send_due(struct verbs_endpoint *own) {
    int64_t now = clock_nanoseconds();
    if (now < own->datagrams.next_due || !own->datagrams.sends.free) return false;
    bool ended = false;
    own->datagrams.next_due = INT64_MAX;
    LIST_FOR_EACH_ITEM (struct connection, connection, &own->calling, calling) {
        if (connection->next_call <= now && own->datagrams.sends.free) {
            send_datagram(connection);
            if (connection->state >= CONNECTION_OPEN) {
                list_remove(&connection->calling);
                continue;
            }
            if (has_closed(connection)) {
                connection_ended(connection);
                ended = true;
                continue;
            }
            warn_if_overdue(connection);
            int64_t interval = connection->call_interval;
            connection->call_interval = (int64_t)min_size(2 * (size_t)interval, LONGEST_INTERVAL);
            /* Uneven, so that ranks that overran a peer together do not do so again. */
            connection->next_call =
                now + interval + connection->first_packet * interval / (1 << 25);
        }
        if (connection->next_call < own->datagrams.next_due)
            own->datagrams.next_due = connection->next_call;
    }
    return ended;
}

int64_t datagrams_time_to_next(int endpoint) {
    const struct verbs_endpoint *own = verbs.endpoints[endpoint];
    int64_t left =
        list_empty(&own->calling) ? INT64_MAX : own->datagrams.next_due - clock_nanoseconds();
    return left > 0 ? left : 0;
}

void datagrams_call(struct connection *connection) {
    if (list_empty(&connection->calling))
        list_append(&connection->own->calling, &connection->calling);
    connection->silence = connection->silence_at_end = (struct stopwatch){0};
    connection->call_interval = FIRST_INTERVAL;
    connection->next_call = connection->own->datagrams.next_due = 0;
    datagrams_send_due(connection->own);
}

static void take_datagram(struct verbs_endpoint *own, const struct datagram *datagram) {
    if (crypto_auth_hmacsha256_verify(datagram->signature, (const uint8_t *)datagram,
                                      offsetof(struct datagram, signature), job.secret) ||
        datagram->to != process_of(job.id, job.rank))
        return;
    int rank = process_rank(datagram->from);
    if (!own->by_rank[rank] && !own->number) verbs.host->link_to(0, datagram->from);
    struct connection *connection = own->by_rank[rank];
    if (own->number && !(connection && connection->address.datagram_queue)) return; /* Too early. */
    if (!connection) fatal("rank %d uses verbs for this rank, which does not for it", rank);
    if (datagram->state == CONNECTION_CLOSED ||
        (verbs.closing && connection->state != CONNECTION_OPEN))
        connection_ended(connection);
    if (connection->state == CONNECTION_UNUSED) pairs_create(connection);
    if (connection->state == CONNECTION_DIALLING) pairs_connect(connection, &datagram->pairs);
    if (connection->state == CONNECTION_READY && datagram->state >= CONNECTION_READY)
        connection_opened(connection);
    if (datagram->state < CONNECTION_OPEN) datagrams_call(connection);
}

void datagram_arrived(struct slot *slot, const struct ibv_wc *completion) {
    if (completion->status == IBV_WC_WR_FLUSH_ERR)
        fatal("%s has stopped taking calls; check the port with ibv_devinfo",
              slot->pool->own->port->name);
    if (!completion->status &&
        completion->byte_len == sizeof(struct ibv_grh) + sizeof(struct datagram))
        take_datagram(slot->pool->own,
                      (const struct datagram *)(slot->data + sizeof(struct ibv_grh)));
    slot_release(slot);
    pool_post_receives(slot->pool);
}
