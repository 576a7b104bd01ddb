/* A receive in progress, for the files that move it along. */
#pragma once

#include "engine/engine.h"
#include "p2p/context.h"
#include "p2p/protocol.h"
#include "p2p/state.h"

struct receive {
    struct request request;
    struct sink sink; /* `buffer` is the program's room. */
    struct p2p_state *p2p;
    bool matched, cleared; /* The second only while it waits for data that it has asked for. */
    bool claiming;         /* For a matched probe: it takes the message whole, as `claimed`. */
    union {
        struct posted posted;
        struct arrival *claimed;
        struct {
            struct task task;
            union {
                struct {
                    uint64_t address;
                    int64_t deadline;
                    struct list undecided;
                };
                struct { /* Once the data is asked for: bytes not yet begun, and not yet here. */
                    size_t unclaimed, missing;
                };
            };
            uint32_t send;
            bool is_timed; /* Either way could have been taken. */
        } rendezvous;
    };
    size_t message_bytes; /* Kept if they exceed the room. */
};

void receive_destroy(struct object *object);

extern INTERNAL const struct request_methods receive_methods, receive_truncated_methods;

static inline struct receive *receive_of(struct posted *posted) {
    return CONTAINER_OF(posted, struct receive, posted);
}

#define STATUS_PROC_NULL ((struct status){.source = SL_PROC_NULL, .tag = SL_ANY_TAG})

/* The peer that a source names, or NULL for a wildcard. */
static inline struct peer *source_peer(const struct context *context, int source) {
    return source < 0 ? NULL : context_peer(context, source);
}

/* A receive that is in no queue, or NULL if memory has run out. */
static ALWAYS_INLINE struct receive *receive_new(struct p2p_state *p2p, const struct buffer *room,
                                                 struct object *owner, struct peer *source) {
    struct receive *receive =
        (struct receive *)pool_take(&p2p->receives, &receive_methods, owner, source);
    if (!receive) return NULL;
    receive->p2p = p2p;
    buffer_assign(&receive->sink.buffer, room);
    buffer_retain(room);
    receive->matched = receive->claiming = false;
    return receive;
}

/* Queues a receive that no stored message fits. */
void receive_post(struct receive *receive, struct envelope pattern);

/* Fills in the status from the message that the receive has matched. */
static inline void receive_bind(struct receive *receive, struct envelope envelope, size_t bytes) {
    assert(request_pending(&receive->request));
    receive->matched = true;
    receive->request.status =
        (struct status){.source = envelope.source, .tag = envelope.tag, .bytes = bytes};
    if (LIKELY(bytes <= receive->sink.buffer.bytes)) return;
    receive->message_bytes = bytes;
    receive->request.status.bytes = receive->sink.buffer.bytes;
    receive->request.status.error = SL_ERR_TRUNCATE;
    receive->request.methods = &receive_truncated_methods;
}

/* The sink that takes a bound receive's data and then completes it. */
struct sink *receive_sink(struct receive *receive);

/* Completes a receive from SL_PROC_NULL. */
COLD void receive_from_nobody(struct receive *receive);
