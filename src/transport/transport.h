/* The contract between the engine and a transport. docs/transports.md says how to add one.
 *
 * A transport moves ordered, reliable packets to a peer, and knows nothing of tags. A packet is a
 * kind, a short header, and a payload of any length, which framing.h cuts and reassembles. A
 * transport is always drained, so a full one is never a deadlock. It may also offer RDMA:
 * put, get and atomics on memory that the peer has registered. No call of a transport waits. */
#pragma once

#include "base/list.h"
#include "base/object.h"
#include "boot/process.h"
#include "datatype/buffer.h"
#include "transport/packets.h"

enum { PACKET_HEADER_MAX = 48, ADDRESS_MAX = 16 << 10, PACKED_KEY_MAX = 2 << 10 };

/* A rank may stripe RDMA over several adapters, its rails. To a transport, endpoint `n` on rail `r`
 * is one more endpoint, numbered `n + r * ENDPOINTS`. Its links carry no packets. */
enum { RAILS = 4, TRANSPORT_ENDPOINTS = RAILS * ENDPOINTS };

/* A packet on its way out. It and its payload belong to the transport until it is sent. Packets
 * arrive in order, but may be called sent in any order, and even after their answers have come. */
struct packet {
    struct list queue;
    struct buffer payload;
    size_t position;                     /* The transport's own; 0 when posted. */
    void (*sent)(struct packet *packet); /* Called only if the post answered false. */
    uint8_t kind;
    uint8_t header_bytes; /* A multiple of 8. */
    _Alignas(8) char header[PACKET_HEADER_MAX];
};

/* The `sent` of a packet on the heap. */
void packet_free(struct packet *packet);

/* Where a payload goes. Bytes past the end of the buffer are dropped. */
struct sink {
    struct buffer buffer;
    void (*filled)(struct sink *sink);
    void (*cut)(struct sink *sink); /* Optional: in its place, if the sender dies first. */
};

/* The `cut` of a sink that begins a block on the heap. */
void sink_free(struct sink *sink);

enum memory_kind { MEMORY_HOST = 1, MEMORY_DEVICE = 2 };

enum rdma_kind {
    RDMA_GET = 1,
    RDMA_PUT = 2,
    /* On an aligned uint64_t, whose old value goes to `local`. They are atomic only among one
     * transport's operations, and not with the processor's own instructions. */
    RDMA_FETCH_ADD = 4,
    RDMA_COMPARE_SWAP = 8,
    RDMA_ATOMICS = RDMA_FETCH_ADD | RDMA_COMPARE_SWAP,
    /* Completes once the lazy puts to a region that had completed are in the peer's memory. */
    RDMA_FLUSH = 16,
};

/* Names a region's first byte in a packet. Adding to `address` names a later one. */
struct remote_key {
    uint64_t address, key;
};

/* Memory that peers may reach by RDMA. It stays mapped until it is released, and its owner
 * goes on polling, since some networks serve RDMA only then. */
struct region {
    void *base;   /* If NULL, which needs `facts->allocates`, registering allocates it. */
    size_t bytes; /* Not 0. */
    enum memory_kind memory;
    unsigned allowed;         /* Kinds of operation. */
    int endpoint;             /* Whose links it serves. */
    bool lasting;             /* It is a window's, and may have any length. */
    struct remote_key remote; /* Registering sets the rest. */
    struct buffer packed_key; /* What else a peer needs for link_open_key. It may be empty. */
    void *handle;
};

/* One operation. It and its local memory, which need not be registered, are the transport's until
 * it completes. Operations keep no order, among themselves or with packets. A complete put is in
 * the peer's memory, so a packet that is posted afterwards finds it there. */
struct rdma {
    enum rdma_kind kind;
    void *local;
    size_t bytes; /* Not 0, except for a flush; 8 for atomics. */
    struct remote_key remote;
    uint64_t operand, expected; /* To add; or to store, if the word is as expected. */
    bool lazy; /* A put that may complete before it is there, if RDMA_FLUSH is offered. */
    /* Called by a later poll, only after RDMA_STARTED. It may do what a packet handler may. If
     * not `done`, it was refused late, or the peer has failed. */
    void (*completed)(struct rdma *rdma, bool done);
    struct list queue; /* The transport's own, as is the next. */
    size_t position;
};

/* A refused get or put may have moved some of its bytes. Packets can still carry them all. On a
 * lasting region, any other refusal ends the job. */
enum rdma_status { RDMA_DONE, RDMA_STARTED, RDMA_REFUSED };

/* Fixed once the transport is open. */
struct transport_facts {
    size_t inline_bytes;   /* Of header and payload that have a cheaper way, or 0. */
    unsigned memory_kinds; /* That regions may be. Payloads are read by buffer_read. */
    unsigned rdma_kinds;   /* The kinds that it offers, if any. */
    unsigned window_kinds; /* Those that can be trusted, and that need no help from the target. */
    bool allocates;        /* Memory of its own choice serves windows better. */
    /* From this length, never 0, RDMA is worth more than packets, with its registration and round
     * trip. Longer data than the second has to be registered piece by piece. */
    size_t rdma_threshold, longest_region;
    /* Typical of the kind of network, for choosing among algorithms. Not measured in the job. */
    uint32_t message_nanoseconds, byte_picoseconds;
    int endpoints; /* How many the network's limits leave each rank; 0 counts as 1. */
    int rails;     /* Likewise. */
};

/* The way to one peer. */
struct link {
    /* Shared memory's short cuts, each NULL while there is none. */
    struct ring_writer *ring;
    struct ring_reader *return_ring;
    const struct transport *transport;
    void *state; /* The transport's own. */
    process_id process;
    int endpoint;   /* The same at both ends. */
    int local_rank; /* If shared memory is the way; otherwise -1. */
    bool failed;    /* Set by link_fail. */
    /* Set by a handler whose next packet would have to be copied aside. A transport may clear it
     * and leave the rest for the next poll, by when the program may have made room for them. */
    bool sated;
    /* Set around a post that nothing waits for until another follows. They may leave together. */
    bool corked;
    size_t eager_limit; /* The longest message worth sending before its receive is known. */
};

/* Takes a packet that has begun to arrive. `header` is aligned to 8. `payload` is all of its
 * `bytes` if they are at hand, and otherwise NULL. Returns where the payload is to go, or NULL to
 * have no more of it. The sink is filled, even with no bytes, before the link's next packet is
 * handled. A handler may post packets. It may not wait or poll. */
typedef struct sink *packet_handler(struct link *from, uint8_t kind, const void *header,
                                    const void *payload, size_t bytes);

extern INTERNAL packet_handler *packet_handlers[PACKET_KINDS];

/* What a transport needs from the engine. */
struct transport_host {
    struct link *(*link_to)(int endpoint, process_id process); /* Makes the link on first use. */
    /* Only the first endpoint's address is in the directory. For a link of another, `attach` may
     * send this end's, which has the peer make its end too, and so send one back. */
    void (*introduce)(struct link *link, const void *address, size_t bytes);
    /* Packets are waiting to leave: poll even if the program computes. */
    void (*needs_polling)(int endpoint);
    /* The same within tens of microseconds, at the price of waking a thread. See burst.h. */
    void (*needs_polling_soon)(int endpoint);
    /* Through link_fail, so once for a link. It returns only if the job outlives the peer. */
    void (*peer_failed)(struct link *link, const char *who_and_why);
};

struct transport {
    const char *name;
    const struct transport_facts *facts;
    /* Readies the first endpoint and sets `*used`, if the job needs this transport. Failing with it
     * set lets the job take the next best. One that fails or is not used gets no other call. */
    int (*open)(const struct transport_host *host, bool *used);
    /* Readies another endpoint, below the first host's `facts->endpoints`, or leaves it to the next
     * network. Calls for different endpoints come from several threads at once. */
    bool (*open_endpoint)(int endpoint);
    /* Claims the link and fills it in, if this transport is the way to its process. */
    bool (*attach)(struct link *link);
    /* Takes the peer's introduction. Posts and RDMA may come earlier. */
    void (*introduced)(struct link *link, const void *address, size_t bytes);
    /* Optional: names the adapter or interface that a link has been using. */
    void (*describe)(const struct link *link, char *text, size_t room);
    /* True: done, and the packet is the caller's again. False: `sent` will be called. */
    bool (*post)(struct link *link, struct packet *packet);
    /* Optional: sends a packet of contiguous data at once, or else does nothing. */
    bool (*inject)(struct link *link, uint8_t kind, const void *header, size_t header_bytes,
                   const void *payload, size_t bytes);
    /* These three only with `facts->rdma_kinds`. Registering fails if the memory is of the wrong
     * kind, or no more may be locked. */
    bool (*register_region)(struct region *region);
    void (*release_region)(struct region *region);
    enum rdma_status (*start_rdma)(struct link *link, struct rdma *rdma);
    /* Only if its regions have packed keys. */
    bool (*open_key)(struct link *link, struct remote_key *remote, const void *packed);
    void (*close_key)(struct remote_key remote);
    /* The peer has died. Hands on what has arrived and cuts the rest, for good. Packets for it are
     * dropped and called sent. A job that outlives deaths uses no transport without this. */
    void (*abandon)(struct link *link);
    /* Moves what it can without blocking. True if anything moved. */
    bool (*poll)(int endpoint);
    /* True while packets are waiting to leave, or RDMA to complete. */
    bool (*busy)(int endpoint);
    /* Optional: a descriptor that is readable whenever polling would move something, or -1. */
    int (*descriptor)(int endpoint);
    /* Optional: asked just before each sleep, how many nanoseconds may pass until the next poll. */
    int64_t (*longest_sleep)(int endpoint);
    /* Optional: called when every rank is polling or has closed, before the wait for `busy`. */
    void (*begin_closing)(void);
    /* After every rank has stopped sending messages. Packets for a closed peer are dropped. It
     * follows `open` directly if another rank could not start. */
    void (*close)(void);
};

/* Whether the job has ranks that shared memory cannot join, and allows this network if named. */
bool transport_is_needed(const char *name);

/* The launcher names the first failure that it hears of. That should be the rank that died, and
 * not one that lost its connection to it. */
enum { LAUNCHER_GRACE_SECONDS = 2 };

/* For transports: reports a peer that has died or broken the protocol, unless that has been done.
 * The text names the peer and the cause. */
COLD __attribute__((format(printf, 3, 4))) void
link_fail(const struct transport_host *host, struct link *link, const char *format, ...);

/* Whether so many contiguous bytes are better moved by this kind of RDMA than by packets. */
static inline bool link_prefers(const struct link *link, enum rdma_kind kind, size_t bytes) {
    const struct transport_facts *facts = link->transport->facts;
    return facts->rdma_kinds & kind && bytes >= facts->rdma_threshold;
}

/* Makes a peer's key fit for operations on the link, until it is closed. False if that fails. */
static inline bool link_open_key(struct link *link, struct remote_key *remote, const void *packed,
                                 size_t packed_bytes) {
    return !link->transport->open_key ||
           (packed_bytes && link->transport->open_key(link, remote, packed));
}

static inline void link_close_key(const struct link *link, struct remote_key remote) {
    if (link->transport->close_key) link->transport->close_key(remote);
}

/* For transports: a packet with its own copy of the payload, which frees itself once sent. */
struct packet *packet_copy(const struct packet *packet);

/* For transports: gives a sink the part of its payload that starts at `offset`. */
static inline void sink_write(struct sink *sink, size_t offset, const void *data, size_t bytes) {
    if (sink && offset < sink->buffer.bytes)
        buffer_write(&sink->buffer, offset, data, min_size(bytes, sink->buffer.bytes - offset));
}

/* For shared memory: hands over a packet that has arrived whole, with no check. */
static inline void packet_deliver(struct link *from, uint8_t kind, const void *header,
                                  const void *payload, size_t bytes) {
    struct sink *sink = packet_handlers[kind](from, kind, header, payload, bytes);
    if (!sink) return;
    sink_write(sink, 0, payload, bytes);
    sink->filled(sink);
}
