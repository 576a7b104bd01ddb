/* Cuts packets into fragments and reassembles them, for every transport.
 *
 * On the wire a packet is a frame: one word, the header and the payload, with no padding. A
 * fragment may end anywhere in a payload, and may hold several frames. */
#pragma once

#include "base/copy.h"
#include "transport/transport.h"

#include <assert.h>
#include <stdatomic.h>

union frame {
    struct {
        uint64_t kind : 8, header_bytes : 8, payload_bytes : 48;
    };
    uint64_t word;
};

/* A frame's head is all that comes before its payload. */
enum { FRAME_HEAD_MAX = sizeof(union frame) + PACKET_HEADER_MAX };

static inline size_t frame_head_bytes(const struct packet *packet) {
    return sizeof(union frame) + packet->header_bytes;
}

/* A packet's `position` counts the bytes of its frame that have gone. */
static inline size_t frame_left(const struct packet *packet) {
    return frame_head_bytes(packet) + packet->payload.bytes - packet->position;
}

static inline size_t frame_payload_left(const struct packet *packet) {
    return packet->position ? frame_left(packet) : packet->payload.bytes;
}

/* Counts the head as gone, and so much more of the payload. Returns that part's offset. */
static inline size_t frame_advance(struct packet *packet, size_t payload_bytes) {
    size_t offset = packet->payload.bytes - frame_payload_left(packet);
    assert(offset + payload_bytes <= packet->payload.bytes);
    packet->position = frame_head_bytes(packet) + offset + payload_bytes;
    return offset;
}

static inline void frame_write(char *to, uint8_t kind, const void *header, size_t header_bytes,
                               size_t payload_bytes) {
    assert(header_bytes <= PACKET_HEADER_MAX);
    union frame frame = {
        .kind = kind, .header_bytes = header_bytes, .payload_bytes = payload_bytes};
    memcpy(to, &frame, sizeof frame);
    copy_short(to + sizeof frame, header, header_bytes);
}

/* Returns the head's length. */
static inline size_t frame_write_head(char *to, const struct packet *packet) {
    frame_write(to, packet->kind, packet->header, packet->header_bytes, packet->payload.bytes);
    return frame_head_bytes(packet);
}

/* Advances, and writes what that has passed. Returns the length. */
size_t frame_cut(char *to, struct packet *packet, size_t payload_bytes);

/* Sends the next fragment of a packet, by one of the two above. False if there is no room. */
typedef bool fragment_sender(struct link *link, struct packet *packet);

/* For a peer that has gone. */
bool fragment_drop(struct link *link, struct packet *packet);

/* Sends a packet, or else adds it to its link's queue. Answers as `post` does. */
static ALWAYS_INLINE bool frame_post(struct list *packets, struct link *link, struct packet *packet,
                                     fragment_sender *send) {
    while (list_empty(packets) && send(link, packet))
        if (!frame_left(packet)) return true;
    list_append(packets, &packet->queue);
    return false;
}

/* Sends from the queue for as long as there is room. True if anything left. */
bool frame_push(struct list *packets, struct link *link, fragment_sender *send);

/* The payload that is arriving from one peer. All zeroes is the state between packets. */
struct reassembly {
    struct sink *sink;
    size_t received, expected;
};

static inline size_t reassembly_missing(const struct reassembly *reassembly) {
    return reassembly->expected - reassembly->received;
}

/* For a transport that carries heads in its own way: hands on the header, as packet_handler says.
 * False if no such packet exists. */
static inline bool reassembly_begin(struct reassembly *reassembly, struct link *from, uint8_t kind,
                                    const void *header, const void *payload, size_t bytes) {
    if (UNLIKELY(kind >= PACKET_KINDS || !packet_handlers[kind])) return false;
    *reassembly = (struct reassembly){.expected = bytes};
    reassembly->sink = packet_handlers[kind](from, kind, header, payload, bytes);
    return true;
}

/* For bytes that have been put in the sink. */
static inline void reassembly_count(struct reassembly *reassembly, size_t bytes) {
    assert(bytes <= reassembly_missing(reassembly));
    reassembly->received += bytes;
    if (!reassembly_missing(reassembly) && reassembly->sink)
        reassembly->sink->filled(reassembly->sink);
}

/* For a peer that has died. */
void reassembly_cut(struct reassembly *reassembly);

#define FRAME_MALFORMED SIZE_MAX
#define FRAME_MALFORMED_TEXT "it sent a malformed packet"

/* For a stream: takes bytes up to the end of one frame. Returns how many, which is 0 if a head is
 * not all there, or FRAME_MALFORMED. */
size_t reassembly_take(struct reassembly *reassembly, struct link *from, const char *data,
                       size_t available);

/* For a fragment, which never ends inside a head. False if it is malformed. */
bool reassembly_take_fragment(struct reassembly *reassembly, struct link *from, const char *data,
                              size_t bytes);

/* For a network whose fragments overtake each other, so that they are numbered from 0. Early ones
 * are copied: one that kept its buffer could block the one that it waits for. */
struct sequence {
    struct reassembly reassembly;
    uint32_t next;
    struct list early; /* In order. The transport initialises it. */
};

/* False if the fragment is malformed, or its number has come before. */
bool sequence_take(struct sequence *sequence, struct link *from, uint32_t number, const char *data,
                   size_t bytes);
void sequence_close(struct sequence *sequence);
void sequence_cut(struct sequence *sequence); /* For a peer that has died. */

/* Before that, so many polls may hand on what it sent. Others may never leave the network quiet. */
enum { POLLS_BEFORE_CUT = 64 };
