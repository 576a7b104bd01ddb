/* Opens, polls and closes the verbs transport. */
#include "base/error.h"
#include "base/memory.h"
#include "boot/boot.h"
#include "transport/blame.h"
#include "transport/directory.h"
#include "transport/transports.h"
#include "transport/verbs/choice.h"
#include "transport/verbs/rdma/state.h"

#include <stdio.h>
#include <stdlib.h>

enum { COMPLETIONS_PER_POLL = 32, SUBNET_PREFIX_BYTES = 8 };

struct verbs_state verbs;

const char *connection_describe(const struct connection *connection) {
    static _Thread_local char text[PROCESS_TEXT];
    return process_describe(connection->link->process, "", text);
}

void connection_opened(struct connection *connection) {
    connection->state = CONNECTION_OPEN;
    list_remove(&connection->calling);
}

void connection_ended(struct connection *connection) {
    /* Or requests that nobody will answer would keep their buffers through every retry. */
    if (connection->state == CONNECTION_OPEN && connection->in_flight) pairs_flush(connection);
    connection->state = CONNECTION_CLOSED;
    list_remove(&connection->calling);
    send_later(connection);
}

void connection_failed(struct connection *connection, const char *cause) {
    link_fail(verbs.host, connection->link, "%s on %s: %s", connection_describe(connection),
              connection->own->port->name, cause);
    connection_ended(connection);
}

static COLD void request_failed(const struct slot *slot, enum ibv_wc_status status) {
    struct connection *connection =
        slot->use == SLOT_RECEIVE ? slot->pool->connection : slot->connection;
    /* Receives are flushed after a failure that is reported by itself. */
    if (slot->use == SLOT_RECEIVE && status == IBV_WC_WR_FLUSH_ERR) return;
    if (connection && (verbs.ending || connection->state == CONNECTION_CLOSED)) {
        connection_ended(connection);
        return;
    }
    device_take_events(slot->pool->own);
    const char *cause =
        status == IBV_WC_RETRY_EXC_ERR ? "it has died, or is cut off" : ibv.wc_status_str(status);
    if (!connection) fatal("cannot receive on %s: %s", slot->pool->own->port->name, cause);
    connection_failed(connection, cause);
}

static void take_completion(const struct ibv_wc *completion) {
    struct slot *slot = (struct slot *)(uintptr_t)completion->wr_id;
    bool failed = completion->status != IBV_WC_SUCCESS;
    switch (slot->use) {
    case SLOT_DATAGRAM_RECEIVE: datagram_arrived(slot, completion); return;
    case SLOT_DATAGRAM_SEND: slot_release(slot); return;
    case SLOT_RECEIVE:
        if (UNLIKELY(failed))
            request_failed(slot, completion->status);
        else
            receive_completed(slot, completion);
        break;
    default:
        if (UNLIKELY(failed)) request_failed(slot, completion->status);
        if (slot->use == SLOT_RDMA) rdma_completed(slot, !failed);
        slot->connection->queues[slot->queue].room++;
        slot->connection->in_flight--;
        slot_release(slot);
    }
}

static bool take_completions(struct verbs_endpoint *own) {
    struct ibv_wc completions[COMPLETIONS_PER_POLL];
    int count = ibv_poll_cq(own->completions, COMPLETIONS_PER_POLL, completions);
    if (UNLIKELY(count < 0)) fatal("the completion queue of %s has failed", own->port->name);
    for (int index = 0; index < count; index++) take_completion(&completions[index]);
    for (int queue = 0; count < COMPLETIONS_PER_POLL && queue < verbs.queue_count; queue++)
        own->queues[queue].backlog = 0;
    return count;
}

static bool busy(int endpoint) {
    const struct verbs_endpoint *own = verbs.endpoints[endpoint];
    return own->rdma_unfinished || !list_empty(&own->pending);
}

static bool poll_transport(int endpoint) {
    struct verbs_endpoint *own = verbs.endpoints[endpoint];
    /* A packet from a ring is answered first. Its completion can wait for the next poll. */
    bool moved = receive_from_rings(own);
    own->put_off = moved && !own->put_off;
    if (!own->put_off) moved |= take_completions(own);
    if (UNLIKELY(!list_empty(&own->calling))) moved |= datagrams_send_due(own);
    if (!moved || !busy(endpoint)) return moved;
    send_pending(own);
    if (busy(endpoint) && !verbs.closing) verbs.host->needs_polling(endpoint);
    return true;
}

/* RDMA ends as its requests are flushed, after which the device leaves their memory alone. */
static void cut_off(struct connection *connection) {
    connection->link->failed = true;
    connection_ended(connection);
    sequence_cut(&connection->in);
    send_pending(connection->own);
}

static void abandon(struct link *link) {
    for (int polls = 0; polls < POLLS_BEFORE_CUT && poll_transport(link->endpoint);) polls++;
    cut_off(link->state);
}

/* The caller polls once more before it sleeps, which finds what came before this. */
static int descriptor(int endpoint) {
    struct verbs_endpoint *own = verbs.endpoints[endpoint];
    struct ibv_cq *queue;
    device_take_events(own);
    for (void *context; !ibv.get_cq_event(own->events, &queue, &context);)
        ibv.ack_cq_events(queue, 1);
    int cause = ibv_req_notify_cq(own->completions, false);
    if (cause) fatal("cannot wait for %s: %s", own->port->name, strerror(cause));
    return own->events->fd;
}

static const char *find_obstacle(const struct verbs_address *own, const struct verbs_address *far) {
    if (far->ethernet != own->ethernet ||
        (!far->ethernet && memcmp(far->gid, own->gid, SUBNET_PREFIX_BYTES) != 0))
        return "its port is on another network";
    if (far->shape != own->shape)
        return "its receive queues differ; give all hosts one locked-memory limit, or set "
               "verbs_receive_queues";
    return NULL;
}

/* Both ends come to the same answer. */
static bool attach(struct link *link) {
    if (process_job(link->process) != job.id) return false;
    struct verbs_endpoint *own = verbs.endpoints[link->endpoint];
    int rank = process_rank(link->process);
    struct listing listing = directory_find(DIRECTORY_VERBS, rank);
    struct verbs_address far;
    if (listing.entry_bytes != sizeof far) return false;
    memcpy(&far, listing.entry, sizeof far);
    const char *obstacle = find_obstacle(&own->address, &far);
    static atomic_bool warned;
    if (obstacle && !atomic_exchange(&warned, true))
        warn_user("not using verbs for rank %d: %s", rank, obstacle);
    if (obstacle || link->endpoint % ENDPOINTS >= far.endpoints) return false;

    struct connection *connection =
        must_allocate(1, sizeof *connection + (size_t)verbs.queue_count * sizeof(struct peer_queue),
                      "connections");
    connection->link = link;
    connection->own = own;
    connection->address = far;
    list_init(&connection->packets);
    list_init(&connection->pending);
    list_init(&connection->in.early);
    list_init(&connection->rdma.waiting);
    list_init(&connection->calling);
    list_append(&own->connections, &connection->all);
    link->state = own->by_rank[rank] = connection;
    link->eager_limit = (size_t)verbs.sizing.parameters.at[PARAMETER_EAGER_LIMIT].value;
    if (!own->number) return true;
    connection->address.datagram_queue = 0;
    verbs.host->introduce(link, &own->address, sizeof own->address);
    return true;
}

static void introduced(struct link *link, const void *address, size_t bytes) {
    struct connection *connection = link->state;
    memcpy(&connection->address, address, min_size(bytes, sizeof connection->address));
    if (connection->state == CONNECTION_DIALLING) datagrams_call(connection);
}

static void describe(const struct link *link, char *text, size_t room) {
    (void)link;
    snprintf(text, room, "verbs on");
    for (int rail = 0; rail < verbs.facts.rails; rail++)
        snprintf(text + strlen(text), room - strlen(text), "%s %s", rail ? "," : "",
                 verbs.rails[rail].name);
}

static void release_all(struct verbs_endpoint *own) {
    LIST_FOR_EACH (node, &own->connections)
        pairs_destroy(CONTAINER_OF(node, struct connection, all));
    datagrams_close(own);
    LIST_FOR_EACH_ITEM (struct connection, connection, &own->connections, all) {
        if (connection->datagram_path) ibv.destroy_ah(connection->datagram_path);
        if (connection->ring.area) area_free(connection->ring.area);
        sequence_close(&connection->in);
        free(connection);
    }
    device_close(own);
    free(own->by_rank);
    verbs.endpoints[own->number] = NULL;
    free(own);
}

static int start_endpoint(int number) {
    struct verbs_endpoint *own = verbs.endpoints[number] =
        must_have(aligned_alloc(_Alignof(struct verbs_endpoint), sizeof *own));
    *own = (struct verbs_endpoint){.number = number,
                                   .port = &verbs.rails[number / ENDPOINTS],
                                   .rings_left = verbs.sizing.rings,
                                   .connections = LIST_INIT(own->connections),
                                   .pending = LIST_INIT(own->pending),
                                   .calling = LIST_INIT(own->calling),
                                   .rings = LIST_INIT(own->rings)};
    own->by_rank = allocate((size_t)job.size, sizeof(struct connection *), "connections");
    int error = own->by_rank ? device_open(own) : SL_ERR_NO_MEM;
    if (!error) error = datagrams_open(own);
    if (error) release_all(own);
    return error;
}

static bool open_endpoint(int number) {
    if (number % ENDPOINTS < verbs.facts.endpoints && start_endpoint(number))
        fatal("%s; lower the settings network_endpoints and network_rails", error_detail());
    return verbs.endpoints[number];
}

static int start(const struct verbs_survey *survey, const struct verbs_sizing *sizing) {
    for (int rail = 0; rail < survey->rail_count; rail++) verbs.rails[rail] = *survey->rails[rail];
    verbs.sizing = *sizing;
    device_take_sizes(survey->rail_count);
    int error = start_endpoint(0);
    if (!error)
        directory_give(DIRECTORY_VERBS, &verbs.endpoints[0]->address, sizeof(struct verbs_address),
                       NULL, 0);
    return error;
}

static int open_transport(const struct transport_host *host, bool *used) {
    verbs.host = host;
    return verbs_choose(start, used);
}

/* A goodbye follows everything else, so that the peer takes no later failure for a loss. True while
 * any is still to be sent or acknowledged. */
static bool say_goodbyes(struct verbs_endpoint *own) {
    bool unfinished = false;
    LIST_FOR_EACH_ITEM (struct connection, connection, &own->connections, all) {
        if (connection->state == CONNECTION_READY) {
            connection_ended(connection);
            datagrams_call(connection);
        }
        if (connection->state != CONNECTION_OPEN) continue;
        if (!connection->in_flight && !connection->said_goodbye) {
            connection->said_goodbye = true;
            send_control_later(connection);
        } else if (!connection->in_flight && !connection->control_due) {
            connection_ended(connection);
            continue;
        }
        unfinished = true;
    }
    send_pending(own);
    return unfinished || own->datagrams.sends.free_count < own->datagrams.sends.total ||
           !list_empty(&own->calling);
}

/* In a job that outlives deaths, no rank needs anything more, and any may die unannounced. */
static void begin_closing(void) {
    verbs.ending = true;
    verbs.closing = job.survives;
    for (int number = 0; job.survives && number < TRANSPORT_ENDPOINTS; number++) {
        struct verbs_endpoint *own = verbs.endpoints[number];
        if (!own) continue;
        LIST_FOR_EACH_ITEM (struct connection, each, &own->connections, all) cut_off(each);
    }
}

static void close_transport(void) {
    verbs.closing = true;
    for (bool unfinished = true; unfinished;) {
        unfinished = false;
        for (int number = 0; number < TRANSPORT_ENDPOINTS; number++) {
            if (!verbs.endpoints[number]) continue;
            poll_transport(number);
            unfinished |= say_goodbyes(verbs.endpoints[number]);
        }
        if (unfinished) transports_poll_or_sleep();
    }
    for (int number = 0; number < TRANSPORT_ENDPOINTS; number++)
        if (verbs.endpoints[number]) release_all(verbs.endpoints[number]);
}

const struct transport verbs_transport = {.name = "verbs",
                                          .facts = &verbs.facts,
                                          .open = open_transport,
                                          .open_endpoint = open_endpoint,
                                          .attach = attach,
                                          .introduced = introduced,
                                          .describe = describe,
                                          .post = verbs_post,
                                          .register_region = rdma_register,
                                          .release_region = rdma_release,
                                          .start_rdma = rdma_start,
                                          .abandon = abandon,
                                          .poll = poll_transport,
                                          .busy = busy,
                                          .descriptor = descriptor,
                                          .longest_sleep = datagrams_time_to_next,
                                          .begin_closing = begin_closing,
                                          .close = close_transport};
