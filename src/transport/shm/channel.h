/* The shared-memory transport's state for one peer, shared by its sending and receiving halves. */
#pragma once

#include "transport/shm/layout.h"
#include "transport/shm/shm.h"

struct channel {
    struct ring_writer writer; /* The peer's inbox, until this rank has a pair ring there. */
    struct link *link;
    int local_rank;
    uint32_t inbox_packets;
    struct list queue;   /* Packets that found no room. */
    struct list blocked; /* In the list of channels with a queue. */

    /* The payload that is arriving in pieces. */
    struct sink *sink;
    size_t received, expected;
};

extern const struct transport_host *shm_host;

/* Makes it on first use. */
struct channel *shm_channel(int local_rank);

bool shm_post(struct link *link, struct packet *packet);
bool shm_push_queues(void);
bool shm_busy(void);

void shm_open_readers(void);
bool shm_read(void);
