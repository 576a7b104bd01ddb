/* The four greetings that open a connection. Each is signed with a key that both ends know, over
 * the step, both identities and the nonces so far, so none can be replayed or reflected. */
#pragma once

#include "transport/tcp/card.h"

enum greeting_step {
    GREETING_HELLO,     /* From the caller, with its nonce. Tells a stranger from a likely rank. */
    GREETING_CHALLENGE, /* With the callee's nonce. Proves the callee. */
    GREETING_PROOF,     /* Proves the caller. */
    GREETING_WELCOME,   /* The callee has chosen this connection. Packets follow. */
};

enum { NONCE_BYTES = 16, SIGNATURE_BYTES = 32 };

struct greeting {
    char protocol[7];
    uint8_t step;
    process_id caller, callee;
    uint64_t key_number;            /* From the callee's card. */
    uint8_t nonces[2][NONCE_BYTES]; /* By the step that brings each. */
    uint8_t signature[SIGNATURE_BYTES];
};

struct handshake_state {
    struct greeting agreed; /* The last one sent or accepted. */
    struct greeting incoming;
    size_t received;
};

/* A callee does not know the caller yet, and gives 0. */
void handshake_begin(struct handshake_state *state, process_id caller, process_id callee);

/* False if the connection has broken. */
bool handshake_send(struct handshake_state *state, int socket, enum greeting_step step,
                    const uint8_t *key);

/* Reads no further than the end of a greeting. Returns 0 once `incoming` is whole, and otherwise
 * EAGAIN or what ended the connection. */
int handshake_receive(struct handshake_state *state, int socket);

/* Whether `incoming` is this step of this handshake, signed with the key. */
bool handshake_accept(struct handshake_state *state, enum greeting_step step, const uint8_t *key);
