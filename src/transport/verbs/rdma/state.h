/* What the verbs transport's own files share. */
#pragma once

#include "base/stopwatch.h"
#include "transport/verbs/rdma/fragment.h"
#include "transport/verbs/rdma/pool.h"
#include "transport/verbs/verbs.h"

/* What a rank publishes. */
struct verbs_address {
    uint8_t gid[16];
    uint32_t datagram_queue; /* The number of the queue pair that takes calls. */
    uint32_t shape;          /* A digest of the sizes that both ends have to agree on. */
    uint16_t lid;
    uint8_t mtu; /* As enum ibv_mtu. */
    bool ethernet, is_routed;
    uint8_t reads_in_flight;
    uint8_t endpoints; /* That it may open. */
};

/* What one end has to know of the other's queue pairs. */
struct pair_numbers {
    uint32_t first_packet;
    uint32_t xrc_sender, xrc_receiver;
    uint32_t queues[QUEUES_MAX]; /* Queue pairs' numbers; with XRC, shared queues'. */
};

/* A connection's part in one receive queue. */
struct peer_queue {
    struct ibv_qp *queue_pair; /* With XRC, all send on the same one. */
    uint32_t remote_queue;     /* For XRC. */
    uint32_t room;             /* For more work requests. */
    /* For a per-peer queue. */
    uint32_t credits;  /* Fragments that may be sent. */
    uint32_t consumed; /* Credits used on buffers that are not posted again yet. */
    uint32_t owed;
    struct pool receives;
};

enum connection_state {
    CONNECTION_UNUSED,
    CONNECTION_DIALLING, /* It has queue pairs. */
    CONNECTION_READY,    /* They lead to the peer's, which may not lead back yet. */
    CONNECTION_OPEN,
    CONNECTION_CLOSED,
};

struct connection {
    struct link *link;
    struct verbs_endpoint *own;
    enum connection_state state;
    struct list all;

    /* Sending. */
    struct list packets;
    struct list pending; /* Among those that have something to post. */
    uint32_t next_out, in_flight;
    bool control_due; /* A control fragment should be sent. */
    struct {
        struct list waiting; /* Not yet wholly in requests. */
        uint32_t in_flight, pinned;
    } rdma;
    struct {
        uint64_t address;
        uint32_t key, position, credits;
    } far_ring;

    /* Receiving. */
    struct sequence in;
    struct {
        struct area *area;
        struct list all;
        uint32_t position, owed, short_packets;
        bool announced;
    } ring;

    /* Setting up and closing. */
    struct verbs_address
        address; /* Its `datagram_queue` is 0 until the peer has introduced itself. */
    struct ibv_ah *datagram_path;
    struct ibv_qp *xrc_receiver;
    uint32_t first_packet, copies;
    struct list calling; /* Among those that are due a datagram. */
    int64_t next_call, call_interval;
    struct stopwatch silence, silence_at_end;
    bool said_goodbye;

    struct peer_queue queues[];
};

/* Each has the port open by itself, so that threads share no lock in the driver. */
struct verbs_endpoint {
    _Alignas(2 * CACHE_LINE) int number;
    const struct verbs_port *port;
    struct ibv_cq *completions;
    struct {
        struct pool sends, receives; /* The second is empty for a per-peer queue. */
        uint32_t xrc_number;
        uint32_t backlog; /* Buffers taken since the completion queue was last empty. */
        bool cannot_grow;
    } queues[QUEUES_MAX];
    uint32_t rings_left;
    int rdma_unfinished;
    bool put_off; /* The last poll left the completions for this one. */
    struct list connections, pending, calling, rings;
    struct connection **by_rank;
    struct {
        struct ibv_qp *queue_pair;
        struct pool sends, receives;
        int64_t next_due;
    } datagrams;

    struct ibv_context *context;
    struct ibv_pd *domain;
    struct ibv_xrcd *xrc_domain;
    struct ibv_comp_channel *events;
    int64_t spare_completions;
    struct verbs_address address;
};

struct verbs_state {
    const struct transport_host *host;
    struct transport_facts facts;
    int queue_count;
    const struct queue *shapes;
    uint32_t inline_bytes, fragment_bytes, ring_slot_bytes;
    bool ending; /* Every rank is polling, stopped or closed. */
    bool closing;
    struct verbs_port rails[RAILS];
    struct verbs_sizing sizing;
    atomic_size_t rdma_bytes_used, window_bytes_used;
    struct verbs_endpoint *endpoints[TRANSPORT_ENDPOINTS];
};

extern INTERNAL struct verbs_state verbs;

/* device.c. Opening leaves what it made for closing, even if it fails. */
void device_take_sizes(int rails);
int device_open(struct verbs_endpoint *own);
void device_close(struct verbs_endpoint *own);
/* Records that the device refused something, going by errno. */
int device_refused(const struct verbs_endpoint *own, const char *what);
/* Tells the user what has happened to the port, and ends the job if it cannot go on. */
void device_take_events(const struct verbs_endpoint *own);

/* pairs.c. The first two end the job if they fail. */
void pairs_create(struct connection *connection);
void pairs_connect(struct connection *connection, const struct pair_numbers *far);
void pairs_describe(const struct connection *connection, struct pair_numbers *numbers);
/* Whether the device promises that the last byte of the peer's RDMA writes lands last. */
bool pairs_write_in_order(const struct connection *connection);
/* Has the requests in flight fail at once. */
void pairs_flush(const struct connection *connection);
void pairs_destroy(struct connection *connection);
struct ibv_ah_attr pairs_path(const struct connection *connection);
/* Lowers verbs.inline_bytes to what the device accepts. */
void pairs_probe_inline(struct verbs_endpoint *own);

/* datagrams.c. */
int datagrams_open(struct verbs_endpoint *own);
void datagrams_close(struct verbs_endpoint *own);
/* Tells the peer how far the connection has come, and goes on doing so until it is open. */
void datagrams_call(struct connection *connection);
/* True if a connection has been given up. */
bool datagrams_send_due(struct verbs_endpoint *own);
int64_t datagrams_time_to_next(int endpoint);
void datagram_arrived(struct slot *slot, const struct ibv_wc *completion);

/* send.c. */
bool verbs_post(struct link *link, struct packet *packet);
/* Has the next send_pending look at the connection. */
void send_later(struct connection *connection);
void send_control_later(struct connection *connection);
void send_pending(struct verbs_endpoint *own);
/* The same, and dials if need be. */
void send_when_able(struct connection *connection);
/* NULL if there is no send buffer for this queue, or no room to post it. */
struct slot *send_take_slot(struct connection *connection, int index, enum slot_use use);
/* Fills in what all requests have in common, and posts on the slot's queue pair. */
void send_request(struct connection *connection, struct slot *slot, struct ibv_send_wr *request);

/* receive.c. */
void receive_completed(struct slot *slot, const struct ibv_wc *completion);
bool receive_from_rings(struct verbs_endpoint *own);

/* rdma.c. */
int rdma_access(unsigned kinds);
bool rdma_register(struct region *region);
void rdma_release(struct region *region);
enum rdma_status rdma_start(struct link *link, struct rdma *rdma);
/* False if it has to be tried again. */
bool rdma_push(struct connection *connection);
void rdma_completed(const struct slot *slot, bool done);

/* verbs.c. */
void connection_opened(struct connection *connection);
/* Packets for it are dropped from now on. */
void connection_ended(struct connection *connection);
COLD void connection_failed(struct connection *connection, const char *cause);
const char *connection_describe(const struct connection *connection);
