/* libsodium's sealed boxes. */
#include "modules/seal.h"

#include <sodium.h>
#include <string.h>

_Static_assert(SEAL_KEY_BYTES == crypto_box_PUBLICKEYBYTES &&
                   SEALED_BYTES == JOB_SECRET_BYTES + crypto_box_SEALBYTES,
               "seal.h has libsodium's sizes");

static uint8_t own_public_key[SEAL_KEY_BYTES], own_private_key[crypto_box_SECRETKEYBYTES];

static bool make_key(uint8_t *public_key) {
    if (sodium_init() < 0 || crypto_box_keypair(own_public_key, own_private_key)) return false;
    memcpy(public_key, own_public_key, sizeof own_public_key);
    return true;
}

static bool seal(uint8_t *sealed, const uint8_t *secret, const uint8_t *public_key) {
    return sodium_init() >= 0 && !crypto_box_seal(sealed, secret, JOB_SECRET_BYTES, public_key);
}

static bool unseal(uint8_t *secret, const uint8_t *sealed) {
    return !crypto_box_seal_open(secret, sealed, SEALED_BYTES, own_public_key, own_private_key);
}

__attribute__((visibility("default"))) const struct seal_module module = {make_key, seal, unseal};
