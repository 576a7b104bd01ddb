#include "transport/router/relay.h"

#include "base/error.h"
#include "base/memory.h"
#include "boot/boot.h"

#include <stdlib.h>

/* Virtual lane 0 goes to the destination, which always takes it. Lane n goes to a gateway that is n
 * - 1 hops from the last one. The entry lane goes from a sender to its own gateway. */
enum { DELIVERY_LANE = 0, LANES = 34, ENTRY_LANE = LANES - 1, LANE_WINDOW = 512 << 10 };

enum { ALL_FINISHED = LANES - 1 }; /* As a round. */

struct lane {
    size_t spent, owed;
    struct list waiting; /* Fragments. */
};

/* A neighbour, in both directions. */
struct hop {
    struct link *link;
    struct lane lanes[LANES];
};

static struct {
    const struct transport_host *host;
    const struct relay_user *user;
    struct graph graph;
    struct hop **hops; /* By host, and then by local rank. */
    bool finishing, all_finished;
    /* After round r, a gateway knows that all hosts within r hops of it have finished. */
    int rounds_done, heard[LANES];
} relay;

/* A rank's fragments all travel in its own plane. */
static int plane_of(int rank) {
    return spread_part(placement_size(&job.placement, boot_host_of(rank)), relay.graph.planes,
                       boot_local_rank_of(rank));
}

static int gateway_of(int host, int plane) {
    return placement_spread(&job.placement, host, relay.graph.planes, plane);
}

static int gateway_on(int host) {
    return gateway_of(host, plane_of(job.rank));
}

static bool is_gateway(void) {
    return gateway_on(job.host) == job.rank;
}

bool relay_is_direct(int rank) {
    int host = boot_host_of(rank);
    return host == job.host || (is_gateway() && rank == gateway_on(host) &&
                                graph_adjacent(relay.graph, job.host, host));
}

static struct hop *hop_to(int rank) {
    int host = boot_host_of(rank);
    struct hop **slot =
        &relay.hops[host == job.host ? job.host_count + boot_local_rank_of(rank) : host];
    if (*slot) return *slot;
    struct hop *hop = *slot = must_allocate(1, sizeof *hop, "the router's neighbours");
    hop->link = relay.host->link_to(0, process_of(job.id, rank));
    for (int lane = 0; lane < LANES; lane++) list_init(&hop->lanes[lane].waiting);
    return hop;
}

static size_t cost_of(size_t bytes) {
    return sizeof(struct fragment) + bytes;
}

struct control {
    uint64_t lane_or_round, bytes;
};

static void send_control(struct link *link, uint8_t kind, struct control control) {
    struct packet *packet = must_allocate(1, sizeof *packet, "the router's credit");
    *packet = (struct packet){.sent = packet_free, .kind = kind, .header_bytes = sizeof control};
    memcpy(packet->header, &control, sizeof control);
    if (link->transport->post(link, packet)) free(packet);
}

static struct fragment *fragment_new(size_t bytes) {
    struct fragment *fragment = must_allocate_bytes(cost_of(bytes), "relayed messages");
    *fragment = (struct fragment){.bytes = bytes};
    return fragment;
}

static void fragment_free(struct fragment *fragment) {
    struct hop *hop = fragment->came_by;
    struct lane *lane =
        hop && fragment->came_in != DELIVERY_LANE ? &hop->lanes[fragment->came_in] : NULL;
    if (lane && (lane->owed += cost_of(fragment->bytes)) >= LANE_WINDOW / 4) {
        send_control(hop->link, PACKET_LANE_CREDIT,
                     (struct control){fragment->came_in, lane->owed});
        lane->owed = 0;
    }
    free(fragment);
}

static void fragment_left(struct packet *packet) {
    fragment_free(CONTAINER_OF(packet, struct fragment, packet));
}

static void post(struct hop *hop, struct fragment *fragment) {
    hop->lanes[fragment->header.lane].spent += cost_of(fragment->bytes);
    fragment->packet = (struct packet){.payload = buffer_of_bytes(fragment->body, fragment->bytes),
                                       .sent = fragment_left,
                                       .kind = PACKET_FRAGMENT,
                                       .header_bytes = sizeof fragment->header};
    memcpy(fragment->packet.header, &fragment->header, sizeof fragment->header);
    if (hop->link->transport->post(hop->link, &fragment->packet)) fragment_free(fragment);
}

static void drain_lane(struct hop *hop, struct lane *lane) {
    while (!list_empty(&lane->waiting) && lane->spent < LANE_WINDOW)
        post(hop, list_pop(&lane->waiting, offsetof(struct fragment, packet.queue)));
}

static void forward(struct fragment *fragment) {
    int destination = fragment->header.destination;
    struct way way = graph_way(relay.graph, job.host, boot_host_of(destination));
    fragment->header.lane = (uint32_t)way.hops;
    if (!way.hops) {
        post(hop_to(destination), fragment);
        return;
    }
    struct hop *hop = hop_to(gateway_on(way.next));
    list_append(&hop->lanes[way.hops].waiting, &fragment->packet.queue);
    drain_lane(hop, &hop->lanes[way.hops]);
}

struct fragment *relay_reserve(size_t bytes) {
    return hop_to(gateway_on(job.host))->lanes[ENTRY_LANE].spent < LANE_WINDOW ? fragment_new(bytes)
                                                                               : NULL;
}

void relay_send(struct fragment *fragment) {
    fragment->header.lane = ENTRY_LANE;
    post(hop_to(gateway_on(job.host)), fragment);
}

void relay_signal(int destination, enum fragment_meaning meaning) {
    struct fragment *fragment = fragment_new(0);
    fragment->header = (struct fragment_header){job.rank, destination, 0, meaning};
    relay_send(fragment);
}

static void fragment_filled(struct sink *sink) {
    struct fragment *fragment = CONTAINER_OF(sink, struct fragment, sink);
    if (fragment->header.destination != job.rank) {
        forward(fragment);
        return;
    }
    relay.user->deliver(fragment);
    fragment_free(fragment);
}

/* NULL for a packet that is to be dropped. */
static struct hop *checked_hop(struct link *from, bool well_formed) {
    int rank = process_rank(from->process);
    if (well_formed && process_job(from->process) == job.id && relay_is_direct(rank))
        return hop_to(rank);
    link_fail(relay.host, from, "rank %d: it sent the router a malformed packet", rank);
    return NULL;
}

static struct sink *fragment_arrived(struct link *from, uint8_t kind, const void *raw,
                                     const void *payload, size_t bytes) {
    (void)kind, (void)payload;
    const struct fragment_header *header = raw;
    struct hop *hop =
        checked_hop(from, header->lane < LANES && bytes <= FRAGMENT_DATA_MAX + FRAME_HEAD_MAX &&
                              (header->destination == job.rank || is_gateway()) &&
                              (unsigned)header->source < (unsigned)job.size &&
                              (unsigned)header->destination < (unsigned)job.size);
    if (!hop) return NULL;
    struct fragment *fragment = fragment_new(bytes);
    fragment->header = *header;
    fragment->came_by = hop;
    fragment->came_in = (uint8_t)header->lane;
    fragment->sink =
        (struct sink){buffer_of_bytes(fragment->body, bytes), .filled = fragment_filled};
    return &fragment->sink;
}

/* Round 0 is heard from this host's ranks, and the others from the hosts that send to this one. The
 * first plane counts for all, and at the end tells its host's gateways. */
static void advance_rounds(void) {
    int last = graph_diameter(relay.graph);
    while (relay.rounds_done <= last &&
           relay.heard[relay.rounds_done] ==
               (relay.rounds_done ? relay.graph.degree : job.local_size)) {
        relay.rounds_done++;
        for (int plane = 0; relay.rounds_done > last && plane < relay.graph.planes; plane++)
            send_control(hop_to(gateway_of(job.host, plane))->link, PACKET_FINISHED_ROUND,
                         (struct control){.lane_or_round = ALL_FINISHED});
        for (int number = 0; relay.rounds_done <= last && number < relay.graph.degree; number++)
            send_control(hop_to(gateway_on(graph_successor(relay.graph, job.host, number)))->link,
                         PACKET_FINISHED_ROUND,
                         (struct control){.lane_or_round = (uint64_t)relay.rounds_done});
    }
}

static struct sink *control_arrived(struct link *from, uint8_t kind, const void *header,
                                    const void *payload, size_t bytes) {
    (void)payload, (void)bytes;
    const struct control *control = header;
    struct hop *hop = checked_hop(from, control->lane_or_round < LANES &&
                                            (kind != PACKET_FINISHED_ROUND || is_gateway()));
    if (!hop) return NULL;
    if (kind == PACKET_FINISHED_ROUND) {
        relay.all_finished |= control->lane_or_round == ALL_FINISHED;
        relay.heard[control->lane_or_round]++;
        advance_rounds();
        return NULL;
    }
    struct lane *lane = &hop->lanes[control->lane_or_round];
    if (!checked_hop(from, control->bytes <= lane->spent)) return NULL;
    lane->spent -= control->bytes;
    drain_lane(hop, lane);
    if (control->lane_or_round == ENTRY_LANE) relay.user->room_made();
    return NULL;
}

void relay_finish(void) {
    relay.finishing = true;
    send_control(hop_to(gateway_of(job.host, 0))->link, PACKET_FINISHED_ROUND, (struct control){0});
}

bool relay_busy(void) {
    return relay.finishing && is_gateway() && !relay.all_finished;
}

int relay_open(const struct transport_host *host, struct graph graph,
               const struct relay_user *user) {
    relay.host = host;
    relay.user = user;
    relay.graph = graph;
    relay.hops = allocate((size_t)job.host_count + (size_t)job.local_size, sizeof(struct hop *),
                          "the router's hosts");
    if (!relay.hops) return SL_ERR_NO_MEM;
    packet_handlers[PACKET_FRAGMENT] = fragment_arrived;
    packet_handlers[PACKET_LANE_CREDIT] = packet_handlers[PACKET_FINISHED_ROUND] = control_arrived;
    return SL_SUCCESS;
}

void relay_close(void) {
    for (int index = 0; index < job.host_count + job.local_size; index++) {
        for (int lane = 0; relay.hops[index] && lane < LANES; lane++)
            LIST_FOR_EACH (node, &relay.hops[index]->lanes[lane].waiting)
                free(CONTAINER_OF(node, struct fragment, packet.queue));
        free(relay.hops[index]);
    }
    free(relay.hops);
    memset(&relay, 0, sizeof relay);
}
