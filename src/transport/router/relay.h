/* Moves fragments from hop to hop, for the router.
 *
 * A fragment takes credit for each hop, and gives it back once it has left on the next. Credit is
 * kept apart in virtual lanes, by the number of hops still to go, so a fragment only ever waits for
 * ones that are nearer their end, and no cycle of full buffers can form. */
#pragma once

#include "transport/framing.h"
#include "transport/router/graph.h"

enum { FRAGMENT_DATA_MAX = 32 << 10 };

/* Besides data, the two ends of a route use it to agree on a direct link. */
enum fragment_meaning { FRAGMENT_DATA, FRAGMENT_ASK, FRAGMENT_GRANT, FRAGMENT_REFUSE };

struct fragment_header {
    int32_t source, destination; /* Ranks. */
    uint32_t lane, meaning;
};

struct fragment {
    struct fragment_header header;
    struct packet packet;
    struct sink sink;
    struct hop *came_by; /* NULL where it was made. */
    uint8_t came_in;
    size_t bytes;
    _Alignas(8) char body[]; /* Part of a frame. */
};

struct relay_user {
    void (*deliver)(const struct fragment *fragment); /* It has reached its destination. */
    void (*room_made)(void);
};

int relay_open(const struct transport_host *host, struct graph graph,
               const struct relay_user *user);
void relay_close(void);

/* Whether this rank needs a link of another transport to that rank of the job. */
bool relay_is_direct(int rank);

/* A fragment to fill and send at once, or NULL until `room_made`. */
struct fragment *relay_reserve(size_t bytes);
void relay_send(struct fragment *fragment);

/* An empty fragment, which waits for no credit: a pair of ranks exchanges two at most. */
void relay_signal(int destination, enum fragment_meaning meaning);

/* Call once this rank has nothing more to send. A gateway is then busy until every rank has. */
void relay_finish(void);
bool relay_busy(void);
