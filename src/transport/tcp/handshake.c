#include "transport/tcp/handshake.h"

#include "base/error.h"

#include <errno.h>
#include <sodium/crypto_auth_hmacsha256.h>
#include <sodium/crypto_verify_32.h>
#include <sys/socket.h>
#include <unistd.h>

_Static_assert(CARD_KEY_BYTES == crypto_auth_hmacsha256_KEYBYTES &&
                   SIGNATURE_BYTES == crypto_auth_hmacsha256_BYTES,
               "the sizes are those of HMAC-SHA-256");

static void sign(struct greeting *greeting, enum greeting_step step, const uint8_t *key) {
    memcpy(greeting->protocol, "sluice1", sizeof greeting->protocol);
    greeting->step = (uint8_t)step;
    crypto_auth_hmacsha256(greeting->signature, (const uint8_t *)greeting,
                           offsetof(struct greeting, signature), key);
}

void handshake_begin(struct handshake_state *state, process_id caller, process_id callee) {
    *state = (struct handshake_state){.agreed = {.caller = caller, .callee = callee}};
}

bool handshake_send(struct handshake_state *state, int socket, enum greeting_step step,
                    const uint8_t *key) {
    struct greeting *greeting = &state->agreed;
    if (step <= GREETING_CHALLENGE && getentropy(greeting->nonces[step], NONCE_BYTES))
        fatal("cannot get random bytes: %s", strerror(errno));
    sign(greeting, step, key);
    /* A socket that has sent nothing else always has room for this. */
    return send(socket, greeting, sizeof *greeting, MSG_NOSIGNAL) == sizeof *greeting;
}

int handshake_receive(struct handshake_state *state, int socket) {
    ssize_t got = recv(socket, (char *)&state->incoming + state->received,
                       sizeof state->incoming - state->received, 0);
    if (got <= 0) return got ? errno : ECONNRESET;
    state->received = (state->received + (size_t)got) % sizeof state->incoming;
    return state->received ? EAGAIN : 0;
}

bool handshake_accept(struct handshake_state *state, enum greeting_step step, const uint8_t *key) {
    const struct greeting *incoming = &state->incoming;
    struct greeting expected = state->agreed;
    if (step == GREETING_HELLO) {
        expected.caller = incoming->caller;
        expected.key_number = incoming->key_number;
    }
    if (step <= GREETING_CHALLENGE)
        memcpy(expected.nonces[step], incoming->nonces[step], NONCE_BYTES);
    sign(&expected, step, key);
    if (crypto_verify_32(expected.signature, incoming->signature)) return false;
    state->agreed = expected;
    return true;
}
