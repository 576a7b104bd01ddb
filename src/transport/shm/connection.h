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

/* Ranks that share processors share caches too, and gain more from a short ring's staying there. */
static inline uint32_t pair_ring_data(uint32_t number) {
    return host_is_crowded() ? PAIR_RING_DATA : pair_ring_room(number);
}

extern const struct transport_host *shm_host;

/* Makes it on first use. */
struct shm_connection *shm_connection(int local_rank);

bool shm_post(struct link *link, struct packet *packet);
bool shm_push_queues(void);
bool shm_busy(void);

void shm_open_readers(void);
bool shm_read(void);
