/* The common part of transports over a library that sends reliable datagrams, in any order.
 *
 * Frames travel in fragments, one to a datagram, which are numbered. A rank has at most a window of
 * them unacknowledged at a peer, which bounds what the library must hold there. A process has one
 * such network. */
#pragma once

#include "base/stopwatch.h"
#include "transport/framing.h"

enum datagram_kind {
    DATAGRAM_FRAGMENT,
    /* The rest are only a head, with no number and outside the window. */
    DATAGRAM_TAKEN,
    DATAGRAM_CLOSING, /* These three are explained in datagram_closing.c. */
    DATAGRAM_RELEASE,
    DATAGRAM_RELEASED,
};

struct datagram_head {
    uint32_t sender : 28, kind : 4;
    /* Both modulo 2^16. The second counts the receiver's fragments that the sender has dealt with.
     */
    uint16_t number, taken;
};

struct datagram {
    void *context[12]; /* The network's own, as is `prefix`, which it may send ahead of the head. */
    struct list queue;
    struct datagram_connection *connection;
    uint32_t bytes, packets; /* The first counts from the head, and includes the tail. */
    /* Its last bytes, while they are still in the program's buffer. */
    const char *tail;
    size_t tail_bytes;
    uint64_t prefix;
    struct datagram_head head;
    char frames[];
};

static inline void datagram_copy_tail(struct datagram *datagram) {
    size_t offset = datagram->bytes - sizeof datagram->head - datagram->tail_bytes;
    if (datagram->tail_bytes)
        memcpy(datagram->frames + offset, datagram->tail, datagram->tail_bytes);
    datagram->tail_bytes = 0;
}

struct datagram_endpoint {
    _Alignas(2 * CACHE_LINE) int number;
    struct datagram_connection **by_rank;
    struct list connections, pending, with_network, spares;
    int datagrams;       /* Unsent, or with the network. */
    int operations;      /* Of RDMA. The network counts these, */
    int polled_regions;  /* and those that are served only by polls that nothing asks for. */
    unsigned polls;      /* Odd during one. */
    bool is_watched;     /* The engine has been given the descriptor for its next sleep. */
    int64_t quiet_since; /* 0 until the first sleep after something has moved. */
};

struct datagram_connection {
    struct datagram_endpoint *own;
    int rank;
    bool has_address;  /* Not until the peer has introduced itself. */
    uint64_t address;  /* The network's own. */
    struct link *link; /* NULL while it has carried no fragment. */
    struct list all;

    struct {
        struct list packets; /* Not yet wholly in fragments. */
        struct list unsent;  /* Datagrams that the network has yet to accept. */
        struct list pending; /* Among the connections that a poll should push. */
        uint16_t numbered, acknowledged;
        int datagrams;
        unsigned burst, burst_poll; /* Packets posted since the endpoint's `polls` were so many. */
        struct stopwatch refused;   /* Runs while the network is full. */
    } out;

    struct sequence in;
    uint16_t reported; /* The last `taken` that was sent. */
};

enum datagram_status { DATAGRAM_GONE, DATAGRAM_LEAVING, DATAGRAM_NO_ROOM };

struct datagram_network {
    const char *title; /* As in "libfabric's provider efa on rdmap0s6-rdm". */
    size_t most_bytes; /* Of a datagram, from its head. */
    size_t eager_limit;
    int directory_section;
    /* This end's address. */
    struct buffer (*address_of)(int endpoint);
    /* Gives a peer's address in the network's own form, or ends the job. */
    uint64_t (*connect)(const struct datagram_connection *connection, const void *address,
                        size_t bytes);
    /* For datagram_abandon: stops counting the connection's datagrams. It has no RDMA. */
    void (*disconnect)(struct datagram_connection *connection);
    /* After DATAGRAM_LEAVING, a later poll calls datagram_sent. The tail does not outlast the call.
     */
    enum datagram_status (*send)(struct datagram *datagram);
    /* Calls datagram_take for what has come. True if anything moved. */
    bool (*progress)(int endpoint);
    /* A descriptor that will become readable when there is next something to do, or -1. */
    int (*prepare_to_sleep)(int endpoint);
};

struct datagram_state {
    const struct transport_host *host;
    struct datagram_network network;
    uint16_t window;
    bool ending;  /* Every rank is polling or has closed. */
    bool closing; /* Packets are no longer handled. */
    struct datagram_endpoint endpoints[TRANSPORT_ENDPOINTS];
};

extern INTERNAL struct datagram_state datagrams;

/* For the network to call. It closes its own objects between the last two. */
void datagram_open(const struct transport_host *host, const struct datagram_network *network);
void datagram_open_endpoint(int endpoint);
void datagram_take(int endpoint, const void *data, size_t bytes);
void datagram_sent(struct datagram *datagram, const char *failure); /* NULL: it went well. */
void datagram_await_peers(void);
void datagram_close(void);

/* Members of its struct transport. */
bool datagram_attach(struct link *link);
void datagram_introduced(struct link *link, const void *address, size_t bytes);
bool datagram_post(struct link *link, struct packet *packet);
__typeof__(*(struct transport){0}.inject) datagram_inject;
void datagram_abandon(struct link *link);
bool datagram_poll(int endpoint);
bool datagram_busy(int endpoint);
int datagram_descriptor(int endpoint);
int64_t datagram_longest_sleep(int endpoint);
void datagram_begin_closing(void);

#define DATAGRAM_METHODS                                                                 \
    .attach = datagram_attach, .introduced = datagram_introduced, .post = datagram_post, \
    .inject = datagram_inject, .poll = datagram_poll, .busy = datagram_busy,             \
    .descriptor = datagram_descriptor, .longest_sleep = datagram_longest_sleep,          \
    .begin_closing = datagram_begin_closing

/* For this layer's own files. */
struct datagram_connection *datagram_connection_new(struct datagram_endpoint *own, int rank);

static inline struct datagram_connection *datagram_connection(struct datagram_endpoint *own,
                                                              int rank) {
    return LIKELY(own->by_rank[rank]) ? own->by_rank[rank] : datagram_connection_new(own, rank);
}

/* Reports the peer as failed, unless the job is closing anyway. */
COLD void datagram_lost(const struct datagram_connection *connection, const char *cause);
void datagram_send_control(struct datagram_connection *connection, enum datagram_kind kind);
/* Takes nothing more from the peer, and drops all that is or will be posted to it. */
void datagram_cut_off(struct datagram_connection *connection);
void datagram_push_later(struct datagram_connection *connection);
/* Sends what has been waiting. True if anything moved. */
bool datagram_push(struct datagram_endpoint *own);
void datagram_hear_closing(enum datagram_kind kind);
