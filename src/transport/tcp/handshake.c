#include "transport/tcp/handshake.h"

#include "base/error.h"

#include <errno.h>
#include <sodium/crypto_auth_hmacsha256.h>
#include <sodium/crypto_verify_32.h>
#include <sys/socket.h>
#include <unistd.h>

_Static_assert(CONTACT_KEY_BYTES == crypto_auth_hmacsha256_KEYBYTES &&
                   SIGNATURE_BYTES == crypto_auth_hmacsha256_BYTES,
               "the sizes are those of HMAC-SHA-256");

static void sign(struct handshake_message *message, enum handshake_step step, const uint8_t *key) {
    memcpy(message->protocol, "sluice1", sizeof message->protocol);
    message->step = (uint8_t)step;
    crypto_auth_hmacsha256(message->signature, (const uint8_t *)message,
                           offsetof(struct handshake_message, signature), key);
}

bool handshake_send(struct handshake_state *state, int socket, enum handshake_step step,
                    const uint8_t *key) {
    struct handshake_message *message = &state->agreed;
    if (step <= HANDSHAKE_CHALLENGE && getentropy(message->nonces[step], NONCE_BYTES))
        fatal("cannot get random bytes: %s", strerror(errno));
    sign(message, step, key);
    /* A socket that has sent nothing else always has room for this. */
    return send(socket, message, sizeof *message, MSG_NOSIGNAL) == sizeof *message;
}

int handshake_receive(struct handshake_state *state, int socket) {
    ssize_t got = recv(socket, (char *)&state->incoming + state->received,
                       sizeof state->incoming - state->received, 0);
    if (got <= 0) return got ? errno : ECONNRESET;
    state->received = (state->received + (size_t)got) % sizeof state->incoming;
    return state->received ? EAGAIN : 0;
}

bool handshake_accept(struct handshake_state *state, enum handshake_step step, const uint8_t *key) {
    const struct handshake_message *incoming = &state->incoming;
    struct handshake_message expected = state->agreed;
    if (step == HANDSHAKE_HELLO) {
        expected.client = incoming->client;
        expected.endpoint = incoming->endpoint;
        expected.key_number = incoming->key_number;
    }
    if (step <= HANDSHAKE_CHALLENGE)
        memcpy(expected.nonces[step], incoming->nonces[step], NONCE_BYTES);
    sign(&expected, step, key);
    if (crypto_verify_32(expected.signature, incoming->signature)) return false;
    state->agreed = expected;
    return true;
}
