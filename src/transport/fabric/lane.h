/* What the transport's own files share.
 *
 * Packets travel in slabs: untagged messages, each of which fits any posted receive. Slabs are
 * numbered, so a provider need keep no order. A rank has at most a window of them unacknowledged at
 * a peer, which bounds what the provider must hold there. A long payload is only offered, and its
 * receiver pulls it straight into its place with tagged receives of exactly the right size. */
#pragma once

#include "base/stopwatch.h"
#include "transport/fabric/endpoint.h"
#include "transport/transport.h"

enum { SLAB_BYTES = 16 << 10 }; /* The most that ofi_rxm sends in one piece. */

enum slab_kind {
    SLAB_PACKETS,
    /* The rest are notes: only a head, with no number and outside the window. */
    NOTE_TAKEN,
    NOTE_PULL,    /* Send this many bytes of the offered payload, tagged. */
    NOTE_DECLINE, /* Send the rest of it in slabs. */
    NOTE_CLOSING, /* These three are explained in farewell.c. */
    NOTE_RELEASE,
    NOTE_RELEASED,
};

struct slab_head {
    uint64_t key;
    int32_t sender;
    uint32_t kind;
    uint32_t number; /* For NOTE_PULL, the bytes. */
    uint32_t taken;  /* How many of the receiver's slabs the sender has dealt with. */
};

/* Begins a packet, at a multiple of 8 in a slab. The header follows in the same slab. */
struct slab_frame {
    uint64_t kind : 6, header_bytes : 6, offered : 1, payload_bytes : 51;
};

/* Both ways between this rank and another. */
struct lane {
    int rank;
    fi_addr_t address;
    struct link *link; /* NULL while it has carried only notes. */
    struct list all;

    struct {
        struct list packets; /* Not yet wholly in slabs. */
        struct list unsent;  /* Transfers that the provider has yet to accept. */
        struct list pending; /* In the list of lanes that a poll should push. */
        uint32_t numbered, acknowledged;
        int transfers;            /* Unsent, or with the provider. */
        int pulls;                /* Those of them that read the first packet's payload. */
        bool offering;            /* That payload waits to be pulled or declined. */
        struct stopwatch refused; /* Runs while the provider answers "try again". */
    } out;

    struct {
        uint32_t taken, reported;
        struct list early; /* Copies of slabs that have come before their turn, in order. */
        struct sink *sink;
        size_t received, expected; /* Of the present payload. */
        struct operation pull;
        size_t pulling; /* The bytes that `pull` waits for. */
    } in;
};

/* fabric.c */

struct fabric {
    const struct transport_host *host;
    struct transport_facts facts;
    uint32_t window;
    int unfinished; /* Queued packets, transfers and pulls. */
    bool closing;   /* Packets are no longer handled. */
};

extern INTERNAL struct fabric fabric;

struct lane *lane_to(int rank);

/* Ends the job, unless it is closing anyway. */
void lane_lost(const struct lane *lane, const char *cause);

/* A lane has one payload pulled at a time. Some providers have no more than 32 bits to spare. */
static inline uint64_t pull_tag(int sender) {
    return (uint32_t)endpoint.key ^ (uint32_t)sender;
}

/* send.c */

bool fabric_post(struct link *link, struct packet *packet);
void lane_send_note(struct lane *lane, enum slab_kind kind, uint32_t number);
void lane_acknowledged(struct lane *lane, uint32_t taken);
void lane_pulled(struct lane *lane, size_t bytes);
void lane_declined(struct lane *lane);
/* Sends what has been waiting. True if anything moved. */
bool lanes_push(void);
/* After the endpoint has closed. */
void lane_drop_unsent(struct lane *lane);
void transfers_close(void);

/* receive.c */

int intake_open(void);
/* Posts the receives that have been read. */
void intake_replenish(void);
void lane_drop_early(struct lane *lane);
void intake_close(void);

/* farewell.c */

void farewell_hear(enum slab_kind note);
/* Returns once no rank needs this one any more. */
void farewell_say(void);
