/* A count of messages and of their bytes. */
#pragma once

#include "base/compiler.h"

struct tally {
    uint64_t messages, bytes;
};

static inline void tally_message(struct tally *tally, size_t bytes) {
    tally->messages++;
    tally->bytes += bytes;
}
