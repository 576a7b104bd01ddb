/* The router's two ends, where packets become fragments and fragments packets. */
#include "transport/router/router.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "transport/directory.h"
#include "transport/router/relay.h"

#include <stdlib.h>
#include <sys/resource.h>

enum { ROUTER_AUTO, ROUTER_ON, ROUTER_OFF };

/* For the program's files, and the library's other needs. */
enum { SPARE_DESCRIPTORS = 64 };

struct connection {
    struct link *link;
    struct list all;
    struct list queue;   /* Packets that wait for credit. */
    struct list blocked; /* In the list of connections with a queue. */
    struct reassembly in;
};

static struct list connections = LIST_INIT(connections),
                   blocked_connections = LIST_INIT(blocked_connections);
static const struct transport_host *engine_host;
static bool proposed, finishing;

struct verbs_demand verbs_demand_of(struct spread spread, size_t locked_limit) {
    int local_peers = settings_allow_transport("shm") ? 0 : spread.most - 1;
    struct graph graph = graph_of(spread.hosts, (int)settings.router_degree);
    return (struct verbs_demand){.peers = spread.ranks - (local_peers ? 1 : spread.fewest),
                                 .locked_limit = locked_limit,
                                 .remote_peers = spread.ranks - spread.on_first_host,
                                 .routed_peers = graph_neighbours(graph) + local_peers,
                                 .degree = graph.degree,
                                 .hops = graph_diameter(graph),
                                 .local_peers = local_peers,
                                 .sharers = spread.most};
}

bool router_is_needed(int remote_peers, size_t descriptors, bool fits) {
    if (!remote_peers || settings.router != ROUTER_AUTO)
        return remote_peers && settings.router == ROUTER_ON;
    return !fits || remote_peers > settings.router_connection_budget ||
           (size_t)remote_peers + SPARE_DESCRIPTORS > descriptors;
}

void router_propose(bool fits) {
    struct rlimit limit;
    if (job.host_count == 1) return;
    getrlimit(RLIMIT_NOFILE, &limit);
    int degree = router_is_needed(job.size - job.local_size, limit.rlim_max, fits)
                     ? (int)settings.router_degree
                     : 0;
    directory_give(DIRECTORY_ROUTER, NULL, 0, &degree, sizeof degree);
    proposed = true;
}

static bool send_fragment(struct link *link, struct packet *packet) {
    size_t bytes = min_size(frame_payload_left(packet), FRAGMENT_DATA_MAX);
    struct fragment *fragment =
        relay_reserve((packet->position ? 0 : frame_head_bytes(packet)) + bytes);
    if (!fragment) return false;
    fragment->header =
        (struct fragment_header){.source = job.rank, .destination = process_rank(link->process)};
    frame_cut(fragment->body, packet, bytes);
    relay_send(fragment);
    return true;
}

static bool post(struct link *link, struct packet *packet) {
    struct connection *connection = link->state;
    if (frame_post(&connection->queue, link, packet, send_fragment)) return true;
    if (list_empty(&connection->blocked)) list_append(&blocked_connections, &connection->blocked);
    return false;
}

static void finish_if_drained(void) {
    if (!finishing || !list_empty(&blocked_connections)) return;
    finishing = false;
    relay_finish();
}

/* Connections take turns, so that one long message does not shut out the others. */
static void room_made(void) {
    for (struct connection *next;
         (next = LIST_FIRST(struct connection, &blocked_connections, blocked)) &&
         frame_push(&next->queue, next->link, send_fragment);) {
        list_remove(&next->blocked);
        if (!list_empty(&next->queue)) list_append(&blocked_connections, &next->blocked);
    }
    finish_if_drained();
}

static void deliver(const struct fragment *fragment) {
    const struct fragment_header *header = &fragment->header;
    struct link *link = engine_host->link_to(0, process_of(job.id, header->source));
    struct connection *connection = link->state;
    if (link->transport != &router_transport || link->failed ||
        !reassembly_take_fragment(&connection->in, link, fragment->body, fragment->bytes))
        link_fail(engine_host, link, "rank %d, through the router: " FRAME_MALFORMED_TEXT,
                  header->source);
}

static int open_transport(const struct transport_host *host, bool *used) {
    static const struct relay_user user = {deliver, room_made};
    int degree = 0;
    struct listing decision = proposed ? directory_find(DIRECTORY_ROUTER, 0) : (struct listing){0};
    if (decision.common_bytes == sizeof degree) memcpy(&degree, decision.common, sizeof degree);
    *used = degree;
    if (!*used) return SL_SUCCESS;
    engine_host = host;
    return relay_open(host, graph_of(job.host_count, degree), &user);
}

static bool attach(struct link *link) {
    if (process_job(link->process) != job.id || relay_is_direct(process_rank(link->process)))
        return false;
    struct connection *connection = link->state =
        must_allocate(1, sizeof *connection, "connections");
    connection->link = link;
    list_init(&connection->queue);
    list_init(&connection->blocked);
    list_append(&connections, &connection->all);
    link->eager_limit = settings.eager_limit;
    return true;
}

static void begin_closing(void) {
    finishing = true;
    finish_if_drained();
}

/* Packets that are posted after the last rank has finished have nobody to go to. */
static bool busy(int endpoint) {
    (void)endpoint;
    return finishing || relay_busy();
}

static void close_transport(void) {
    LIST_FOR_EACH (node, &connections) free(CONTAINER_OF(node, struct connection, all));
    relay_close();
}

/* Of a few hops over TCP. */
static const struct transport_facts facts = {
    .memory_kinds = MEMORY_HOST, .message_nanoseconds = 60000, .byte_picoseconds = 2400};

const struct transport router_transport = {.name = "router",
                                           .facts = &facts,
                                           .open = open_transport,
                                           .attach = attach,
                                           .post = post,
                                           .busy = busy,
                                           .begin_closing = begin_closing,
                                           .close = close_transport};
