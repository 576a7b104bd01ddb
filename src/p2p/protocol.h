/* The headers of point-to-point's packets. tests/model has models of flow control. */
#pragma once

#include "p2p/envelope.h"
#include "transport/blame.h"
#include "transport/transport.h"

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
    uint64_t bytes : 62;
    uint64_t is_staged : 1; /* The data is for a GPU, so it is to come in short pieces, */
    uint64_t can_map : 1;   /* or as an IPC key. */
};

/* A piece's payload. */
enum piece_way { PIECE_DATA, PIECE_PACKED_KEY, PIECE_IPC_KEY };

struct piece {
    uint32_t receive, slot; /* Indexes: the receiver's and the sender's. */
    uint64_t offset, bytes;
    struct remote_key remote;
    uint32_t way, rail;
};

struct piece_answer {
    uint32_t slot, got;
};

enum verdict {
    VERDICT_TAKEN,
    VERDICT_DECLINED,  /* No receive fits it. */
    VERDICT_NOT_FIRST, /* The receive that fits takes any tag, so an older message is its due. */
};
