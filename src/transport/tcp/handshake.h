/* The four messages that open a connection. Each is signed with a key that both ends know, over
 * the step, both identities and the nonces so far, so none can be replayed or reflected. */
#pragma once

#include "transport/tcp/contact.h"

enum handshake_step {
    HANDSHAKE_HELLO, /* From the client, with its nonce. Tells an outsider from a likely rank. */
    HANDSHAKE_CHALLENGE, /* With the server's nonce. Proves the server. */
    HANDSHAKE_PROOF,     /* Proves the client. */
    HANDSHAKE_WELCOME,   /* The server has chosen this connection. Packets follow. */
};

enum { NONCE_BYTES = 16, SIGNATURE_BYTES = 32 };

struct handshake_message {
    char protocol[7];
    uint8_t step;
    process_id client, server;
    uint32_t endpoint;
    uint32_t key_number;            /* From the server's contact. */
    uint8_t nonces[2][NONCE_BYTES]; /* By the step that brings each. */
    uint8_t signature[SIGNATURE_BYTES];
};

/* It starts as zeroes but for what `agreed` can say already: a server knows only itself. */
struct handshake_state {
    struct handshake_message agreed; /* The last one sent or accepted. */
    struct handshake_message incoming;
    size_t received;
};

/* False if the connection has broken. */
bool handshake_send(struct handshake_state *state, int socket, enum handshake_step step,
                    const uint8_t *key);

/* Reads no further than the end of a message. Returns 0 once `incoming` is whole, and otherwise
 * EAGAIN or what ended the connection. */
int handshake_receive(struct handshake_state *state, int socket);

/* Whether `incoming` is this step of this handshake, signed with the key. */
bool handshake_accept(struct handshake_state *state, enum handshake_step step, const uint8_t *key);
