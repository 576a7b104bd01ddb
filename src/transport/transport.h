/* What a transport does: move ordered, reliable packets to a peer. It knows nothing of tags.
 *
 * A packet is a kind, a short header, and a payload of any length, which the transport cuts up as
 * it likes. A transport is always drained, so a full one is never a deadlock. */
#pragma once

#include "base/list.h"
#include "boot/process.h"
#include "datatype/buffer.h"
#include "transport/packets.h"

enum { PACKET_HEADER_MAX = 48 };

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
};

/* The way to one peer. */
struct link {
    /* Shared memory's short cuts, each NULL while there is none. */
    struct ring_writer *ring;
    struct ring_reader *return_ring;
    const struct transport *transport;
    void *state; /* The transport's own. */
    process_id process;
    int local_rank;     /* If shared memory is the way; otherwise -1. */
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
    struct link *(*link_to)(process_id process); /* Makes the link on first use. */
    /* Packets are waiting to leave: poll even if the program computes. */
    void (*needs_polling)(void);
    /* The same within tens of microseconds, at the price of waking a thread. See burst.h. */
    void (*needs_polling_soon)(void);
};

struct transport {
    const char *name;
    /* Sets `*used` if the job needs this transport. One that is not used gets no other call. */
    int (*open)(const struct transport_host *host, bool *used);
    /* Claims the link and fills it in, if this transport is the way to its process. */
    bool (*attach)(struct link *link);
    /* True: done, and the packet is the caller's again. False: `sent` will be called. */
    bool (*post)(struct link *link, struct packet *packet);
    /* Moves what it can without blocking. True if anything moved. */
    bool (*poll)(void);
    /* True while packets are waiting to leave. */
    bool (*busy)(void);
    /* Optional: a descriptor that is readable whenever polling would move something, or -1. */
    int (*descriptor)(void);
    /* Optional: asked just before each sleep, how many nanoseconds may pass until the next poll. */
    int64_t (*longest_sleep)(void);
    /* Optional: called when every rank is polling or has closed, before the wait for `busy`. */
    void (*begin_closing)(void);
    /* After every rank has stopped sending messages. Packets for a closed peer are dropped. */
    void (*close)(void);
};

/* Whether the user allows this network, and the job has ranks that shared memory cannot join. */
bool transport_is_needed(const char *name);

/* The launcher names the first failure that it hears of. That should be the rank that died, and
 * not one that lost its connection to it. */
enum { LAUNCHER_GRACE_SECONDS = 2 };
void transport_let_launcher_speak(void);

/* For transports: a packet with its own copy of the payload, which frees itself once sent. */
struct packet *packet_copy(const struct packet *packet);

/* For transports: gives a sink the part of its payload that starts at `offset`. */
static inline void sink_write(struct sink *sink, size_t offset, const void *data, size_t bytes) {
    if (sink && offset < sink->buffer.bytes)
        buffer_write(&sink->buffer, offset, data, min_size(bytes, sink->buffer.bytes - offset));
}

/* For transports: hands over a packet that has arrived whole. */
static inline void packet_deliver(struct link *from, uint8_t kind, const void *header,
                                  const void *payload, size_t bytes) {
    struct sink *sink = packet_handlers[kind](from, kind, header, payload, bytes);
    if (!sink) return;
    sink_write(sink, 0, payload, bytes);
    sink->filled(sink);
}
