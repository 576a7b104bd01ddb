/* The packets of point-to-point. tests/model/flow.pml models those of flow control. */
#pragma once

#include "p2p/envelope.h"
#include "transport/transport.h"

/* Each comment gives the direction, where "up" is from a message's receiver, and the header. */
enum p2p_packet {
    /* Messages, which cost credit. */
    PACKET_EAGER = PACKET_FIRST_P2P, /* Down: envelope, with the data. */
    PACKET_ANNOUNCE,                 /* Down: announcement. The data waits for a receive. */

    /* Rendezvous. */
    PACKET_CLEAR,     /* Up: handshake. Send the data. */
    PACKET_DATA,      /* Down: handshake, with the data. */
    PACKET_FINISHED,  /* Up: handshake. The receiver needs nothing more. */
    PACKET_CANCEL,    /* Down: handshake. */
    PACKET_CANCELLED, /* Up: handshake. No receive had matched. */

    /* Credit. The header is a number of bytes. */
    PACKET_GRANT,  /* Up. */
    PACKET_RECALL, /* Up: give back up to this much. */
    PACKET_RETURN, /* Down: the answer. */

    /* Held sends. */
    PACKET_HOLDING,   /* Down: the credit that the oldest needs. */
    PACKET_RELEASED,  /* Down: none is left. */
    PACKET_ASK,       /* Up: pattern. Offer what fits, now or later, until an offer is declined. */
    PACKET_FORGET,    /* Up: all that was asked. */
    PACKET_OFFER,     /* Down: announcement. The oldest held message with its tag. */
    PACKET_VERDICT,   /* Up: enum verdict. */
    PACKET_WITHDRAWN, /* Down: envelope. A held send was cancelled. */
    PACKET_RELIEF,    /* Up: set some aside, slowly. See diagnose/standstill.c. */
};

struct announcement {
    struct envelope envelope;
    uint64_t bytes;
    uint64_t address; /* Of the data in the sender's memory, or 0 if it is not contiguous. */
    uint32_t send;    /* The request's index. */
    uint8_t sender_blocks;
    uint8_t first_in_context; /* In an offer: no older message with any tag is held. */
};

struct handshake {
    uint32_t send, receive;
    uint64_t bytes;
};

enum verdict {
    VERDICT_TAKEN,
    VERDICT_DECLINED,  /* No receive fits it. */
    VERDICT_NOT_FIRST, /* The receive that fits takes any tag, so an older message is its due. */
};

COLD _Noreturn void protocol_violated(const struct link *from, const char *what);
