/* What the transport's own files share.
 *
 * Frames travel in fragments: untagged messages, each of which fits any posted receive. Fragments
 * are numbered, so a provider need keep no order. A rank has at most a window of them
 * unacknowledged at a peer, which bounds what the provider must hold there. */
#pragma once

#include "base/stopwatch.h"
#include "transport/fabric/ofi.h"
#include "transport/framing.h"

enum { MESSAGE_BYTES = 16 << 10 }; /* The most that ofi_rxm sends in one piece. */

enum message_kind {
    MESSAGE_FRAGMENT,
    /* Control messages are only a head, with no number and outside the window. */
    CONTROL_TAKEN,
    CONTROL_CLOSING, /* These three are explained in closing.c. */
    CONTROL_RELEASE,
    CONTROL_RELEASED,
};

struct message_head {
    uint64_t key;
    int32_t sender;
    uint32_t kind, number;
    uint32_t taken; /* How many of the receiver's fragments the sender has dealt with. */
};

struct fabric_endpoint {
    _Alignas(2 * CACHE_LINE) int number;
    struct port port;
    struct connection **by_rank;
    struct list connections, pending, with_provider, unposted, put_off;
    struct incoming *receives;
    int messages, operations, regions; /* Unsent or with the provider; of RDMA; registered. */
    bool is_watched;     /* The engine has been given the descriptor for its next sleep. */
    int64_t quiet_since; /* 0 until the first sleep after something has moved. */
};

struct connection {
    struct fabric_endpoint *own;
    int rank;
    fi_addr_t address; /* FI_ADDR_NOTAVAIL until the peer has introduced itself. */
    struct link *link; /* NULL while it has carried only control messages. */
    struct list all;

    struct {
        struct list packets; /* Not yet wholly in fragments. */
        struct list unsent;  /* Messages that the provider has yet to accept. */
        struct list pending; /* Among the connections that a poll should push. */
        uint32_t numbered, acknowledged;
        int messages;             /* Unsent, or with the provider. */
        struct stopwatch refused; /* Runs while the provider answers "try again". */
    } out;

    struct sequence in;
    uint32_t reported; /* The last `taken` that was sent. */
};

/* fabric.c */

struct fabric {
    const struct transport_host *host;
    struct transport_facts facts;
    uint32_t window;
    atomic_size_t registered; /* Bytes. */
    bool closing;             /* Packets are no longer handled. */
    struct fabric_endpoint endpoints[ENDPOINTS];
};

extern INTERNAL struct fabric fabric;

struct connection *fabric_connection(struct fabric_endpoint *own, int rank);

/* Reports the peer as failed, unless the job is closing anyway. */
COLD void fabric_lost(const struct connection *connection, const char *cause);

/* send.c */

bool fabric_post(struct link *link, struct packet *packet);
void fabric_send_control(struct connection *connection, enum message_kind kind);
/* False if more is acknowledged than was sent. */
bool fabric_acknowledged(struct connection *connection, uint32_t taken);
/* Sends what has been waiting. True if anything moved. */
bool fabric_push(struct fabric_endpoint *own);
/* After libfabric's objects have closed. */
void fabric_drop_messages(struct list *messages);
void fabric_push_later(struct connection *connection);

/* receive.c */

int fabric_open_receives(struct fabric_endpoint *own);
/* Posts the receives that have been read. */
void fabric_post_receives(struct fabric_endpoint *own);
void fabric_take(struct fabric_endpoint *own, const struct message_head *head, size_t bytes);

/* rdma.c */

bool fabric_register(struct region *region);
void fabric_release(struct region *region);
enum rdma_status fabric_start_rdma(struct link *link, struct rdma *rdma);
/* True if any that the provider had put off has started. */
bool fabric_retry_rdma(struct fabric_endpoint *own);

/* closing.c */

void closing_hear(enum message_kind kind);
/* Returns once no rank needs this one any more. */
void closing_agree(void);
