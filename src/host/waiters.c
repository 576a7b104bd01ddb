#include "host/waiters.h"

#include "boot/boot.h"

static atomic_bool joined;

bool waiters_join(struct waiters *waiters) {
    _Atomic uint64_t *word = &waiters->bits[job.local_rank / 64];
    uint64_t bit = (uint64_t)1 << job.local_rank % 64;
    if (atomic_load(word) & bit) return false;
    atomic_fetch_or(word, bit);
    atomic_store(&waiters->any, true);
    joined = true;
    return true;
}

bool waiters_joined_lately(void) {
    return joined && atomic_exchange(&joined, false);
}

void waiters_wake_each(struct waiters *waiters) {
    atomic_store(&waiters->any, false);
    for (int word = 0; word * 64 < job.local_size; word++) {
        if (!atomic_load(&waiters->bits[word])) continue;
        for (uint64_t bits = atomic_exchange(&waiters->bits[word], 0); bits; bits &= bits - 1)
            segment_wake(word * 64 + __builtin_ctzll(bits));
    }
}
