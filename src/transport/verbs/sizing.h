/* How much the verbs transport sets aside for a job. The transport and `sluice plan` both take
 * their numbers from here. Nothing in this file needs a device. */
#pragma once

#include "transport/verbs/parameters.h"

enum {
    /* A buffer's room beyond its payload, for a fragment's and a packet's headers. */
    FRAGMENT_OVERHEAD = 72,
    /* A buffer for a datagram that sets up a connection. */
    DATAGRAM_BUFFER_BYTES = 256,
    DATAGRAM_SENDS = 16,
    RING_SLOTS = 32,
};

/* For one endpoint. */
struct verbs_sizing {
    struct parameters parameters; /* All set, except the MTU if the port is to decide. */

    int peers;     /* How many it is sized for. */
    int endpoints; /* How many times all of this fits. */
    bool routed;   /* Only each host's first rank connects to other hosts. */

    uint32_t depths[QUEUES_MAX]; /* Sends in flight to one peer, by queue. */
    uint32_t datagram_receives;
    uint32_t completions, shared_completions; /* The second leaves out per-peer queues. */
    uint32_t rings, ring_slot_bytes;

    struct verbs_needs needs;
    /* Estimates of what a hardware driver locks for its own queues. */
    size_t driver_at_start, driver_per_peer;
};

/* Fills in what `parameters` leaves unset with the most generous values that fit. Fails only if the
 * given values contradict each other. */
int verbs_size(const struct parameters *parameters, struct verbs_demand demand,
               struct verbs_sizing *sizing);

static inline size_t sizing_queue_pairs(const struct verbs_sizing *sizing, int peers) {
    return (size_t)peers * sizing->needs.queue_pairs_per_peer + 1;
}

static inline size_t queue_buffer_bytes(const struct queue *queue) {
    return round_up(queue->size + (size_t)FRAGMENT_OVERHEAD, CACHE_LINE);
}

/* How many buffers a shared queue has after it has grown once more. */
static inline uint32_t queue_grown(const struct queue *queue, uint32_t buffers) {
    return (uint32_t)min_size(2 * (size_t)buffers, queue->count);
}

/* What an area of buffers takes, in whole pages. */
size_t area_bytes(size_t buffers, size_t buffer_bytes);
