/* The shared-memory transport's state for one peer, shared by its sending and receiving halves. */
#pragma once

#include "host/host.h"
#include "transport/framing.h"
#include "transport/shm/shm.h"

struct shm_connection {
    struct ring_writer writer; /* The peer's inbox, until this rank has a pair ring there. */
    struct link *link;
    uint32_t inbox_packets;
    struct list queue;   /* Packets that found no room. */
    struct list blocked; /* In the list of connections with a queue. */

    struct reassembly in;
    struct copy_costs copy_costs;
};

struct shm_source {
    struct ring_reader reader;
    struct shm_connection *connection; /* NULL for the inbox, whose cells name their senders. */
};

struct shm_endpoint {
    _Alignas(2 * CACHE_LINE) struct list blocked; /* Connections with a queue. */
    struct shm_connection **connections;          /* By local rank. */
    int number;
    struct shm_source *sources_end, sources[1 + PAIR_RINGS];
};

extern INTERNAL struct shm_endpoint shm_endpoints[ENDPOINTS];

/* Ranks that share processors share caches too, and gain more from a short ring's staying there. */
static inline uint32_t pair_ring_data(uint32_t number) {
    return host_is_crowded() ? PAIR_RING_DATA : pair_ring_room(number);
}

extern const struct transport_host *shm_host;

bool shm_post(struct link *link, struct packet *packet);
bool shm_push_queues(struct shm_endpoint *endpoint);
bool shm_read(struct shm_endpoint *endpoint);
