/* A send in progress, for the files that move it along. */
#pragma once

#include "p2p/protocol.h"
#include "p2p/state.h"

enum send_stage { SEND_HELD, SEND_ANNOUNCED, SEND_MOVING };

struct send {
    struct request request; /* `awaited` is the destination. */
    struct packet packet;   /* `payload` is the data. */
    struct envelope envelope;
    enum send_stage stage;
    bool eager, blocking, cancelling;
    uint32_t date;
    struct held *held;
    struct list bufferable; /* While held. */
};

void send_destroy(struct object *object);

/* A standard send that has not been launched, or NULL if memory has run out. */
struct send *send_new(struct peer *peer, struct envelope envelope, const struct buffer *data,
                      struct object *owner);

int64_t send_cost(const struct send *send);

/* Spends the credit, which must be there, and sends the message or its announcement. */
void send_launch(struct send *send);

/* Posts the send's packet, and completes the send once that has left. */
void send_post(struct send *send, uint8_t kind, const void *header, size_t header_bytes);

void send_complete_cancelled(struct send *send);

/* For a send-receive with one rank and one tag. False unless that is this process, and the two
 * halves are sure to match each other. */
struct context;
bool send_to_own_receive(const struct buffer *data, int tag, const struct buffer *room,
                         const struct context *context, int rank);
