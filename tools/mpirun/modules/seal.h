/* Carries the secret to an agent unread, since srun and rsh do not encrypt what they forward. */
#pragma once

#include "boot/boot.h"

enum { SEAL_KEY_BYTES = 32, SEALED_BYTES = JOB_SECRET_BYTES + 48 };

/* Each returns whether it succeeded. */
struct seal_module {
    /* Makes this process's pair of keys, and gives the public one. */
    bool (*make_key)(uint8_t *public_key);
    bool (*seal)(uint8_t *sealed, const uint8_t *secret, const uint8_t *public_key);
    bool (*unseal)(uint8_t *secret, const uint8_t *sealed);
};
