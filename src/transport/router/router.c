/* The router's two ends, where packets become fragments and fragments packets. */
#include "transport/router/router.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "transport/directory.h"
#include "transport/router/relay.h"
#include "transport/transports.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { ROUTER_AUTO, ROUTER_ON, ROUTER_OFF };

/* For the program's files, and the library's other needs. */
enum { SPARE_DESCRIPTORS = 64 };

enum { MOST_GATEWAYS = 8 };

struct connection {
    struct link *link;
    enum { UNDECIDED, ASKING, ROUTED } way;
    struct list all;
    struct list queue;   /* Packets that wait for an answer, or for credit. */
    struct list blocked; /* In the list of connections with a queue. */
    struct reassembly in;
};

static struct list connections = LIST_INIT(connections),
                   blocked_connections = LIST_INIT(blocked_connections);
static const struct transport_host *engine_host;
static bool proposed, finishing;
static int budget_left, asking;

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
                                 .sharers = spread.most,
                                 .gateways = (int)min_size((size_t)spread.fewest, MOST_GATEWAYS)};
}

bool router_is_needed(int remote_peers, size_t descriptors, bool fits) {
    if (!remote_peers || settings.router != ROUTER_AUTO)
        return remote_peers && settings.router == ROUTER_ON;
    return !fits || remote_peers > settings.router_connection_budget ||
           (size_t)remote_peers + SPARE_DESCRIPTORS > descriptors;
}

int router_direct_budget(size_t descriptors) {
    size_t reserved = SPARE_DESCRIPTORS + 2 * (size_t)settings.router_degree;
    if (settings.router == ROUTER_ON || descriptors < reserved) return 0;
    return (int)min_size(
        min_size((size_t)settings.router_connection_budget, descriptors - reserved), INT_MAX / 2);
}

void router_propose(struct router_room room) {
    struct rlimit limit;
    if (job.host_count == 1) return;
    getrlimit(RLIMIT_NOFILE, &limit);
    struct graph graph = graph_of(job.host_count, (int)settings.router_degree);
    graph.planes =
        (int)min_size(min_size((size_t)job.placement.fewest, MOST_GATEWAYS), (size_t)room.gateways);
    /* A gateway that died would take the living's packets with it. */
    if (job.survives || !router_is_needed(job.size - job.local_size, limit.rlim_max, room.fits))
        graph.planes = 0;
    directory_give(DIRECTORY_ROUTER, NULL, 0, &graph, sizeof graph);
    budget_left =
        (int)min_size((size_t)router_direct_budget(limit.rlim_max), (size_t)room.direct_budget);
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
    if (connection->way == UNDECIDED) {
        connection->way = budget_left ? ASKING : ROUTED;
        if (budget_left) {
            budget_left--;
            asking++;
            relay_signal(process_rank(link->process), FRAGMENT_ASK);
        }
    }
    if (connection->way == ASKING) {
        list_append(&connection->queue, &packet->queue);
        return false;
    }
    if (frame_post(&connection->queue, link, packet, send_fragment)) return true;
    if (list_empty(&connection->blocked)) list_append(&blocked_connections, &connection->blocked);
    return false;
}

static void finish_if_drained(void) {
    if (!finishing || asking || !list_empty(&blocked_connections)) return;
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

/* `sent` may post more, so it is called only once all the waiting packets are on their way. */
static void go_direct(struct link *link) {
    struct connection *connection = link->state;
    struct list done = LIST_INIT(done);
    asking -= connection->way == ASKING;
    link->state = NULL;
    transports_attach_network(link);
    LIST_DRAIN (struct packet, packet, &connection->queue, queue)
        if (link->transport->post(link, packet)) list_append(&done, &packet->queue);
    list_remove(&connection->all);
    free(connection);
    LIST_DRAIN (struct packet, packet, &done, queue) packet->sent(packet);
    finish_if_drained();
}

void router_yield(struct link *link) {
    if (link->transport != &router_transport) return;
    if (((struct connection *)link->state)->way != ASKING)
        link_fail(engine_host, link, "rank %d: it connected without asking",
                  process_rank(link->process));
    go_direct(link);
}

static void answer(struct link *link, struct connection *connection) {
    bool grants = connection->way == ASKING || (connection->way == UNDECIDED && budget_left);
    budget_left -= grants && connection->way == UNDECIDED;
    relay_signal(process_rank(link->process), grants ? FRAGMENT_GRANT : FRAGMENT_REFUSE);
    if (grants)
        go_direct(link);
    else
        connection->way = ROUTED;
}

static void take_refusal(struct connection *connection) {
    connection->way = ROUTED;
    budget_left++;
    asking--;
    list_append(&blocked_connections, &connection->blocked);
    room_made();
}

/* False if it makes no sense. Of two ranks that ask at once, one may hear of the link by the link.
 */
static bool take(struct link *link, const struct fragment *fragment) {
    struct connection *connection = link->transport == &router_transport ? link->state : NULL;
    enum fragment_meaning meaning = fragment->header.meaning;
    if (!connection) return meaning == FRAGMENT_ASK || meaning == FRAGMENT_GRANT;
    if (meaning == FRAGMENT_DATA) {
        if (connection->way == UNDECIDED) connection->way = ROUTED;
        return reassembly_take_fragment(&connection->in, link, fragment->body, fragment->bytes);
    }
    if (meaning == FRAGMENT_ASK)
        answer(link, connection);
    else if (meaning == FRAGMENT_GRANT && connection->way == ASKING)
        go_direct(link);
    else if (meaning == FRAGMENT_REFUSE && connection->way == ASKING)
        take_refusal(connection);
    else
        return false;
    return true;
}

static void deliver(const struct fragment *fragment) {
    int source = fragment->header.source;
    struct link *link = engine_host->link_to(0, process_of(job.id, source));
    if (link->failed || !take(link, fragment))
        link_fail(engine_host, link, "rank %d, through the router: " FRAME_MALFORMED_TEXT, source);
}

static int open_transport(const struct transport_host *host, bool *used) {
    static const struct relay_user user = {deliver, room_made};
    struct graph graph = {0};
    if (proposed) directory_decision(DIRECTORY_ROUTER, &graph, sizeof graph);
    *used = graph.planes;
    if (!*used) return SL_SUCCESS;
    engine_host = host;
    return relay_open(host, graph, &user);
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
    return finishing || asking || relay_busy();
}

static void close_transport(void) {
    LIST_FOR_EACH (node, &connections) free(CONTAINER_OF(node, struct connection, all));
    list_init(&connections);
    list_init(&blocked_connections);
    asking = 0;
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
