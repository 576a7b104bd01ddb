#include "host/doorbell.h"

#include "boot/boot.h"
#include "host/layout.h"
#include "os/futex.h"

int doorbell_armings;

static struct doorbell *own_doorbell(void) {
    return &segment_entry(job.local_rank)->doorbell;
}

static _Atomic uint64_t *own_sleeper_word(void) {
    return &segment_sleepers()[job.local_rank / 64];
}

static uint64_t own_sleeper_bit(void) {
    return (uint64_t)1 << job.local_rank % 64;
}

void doorbell_wake(struct doorbell *doorbell) {
    uint32_t word = atomic_load(&doorbell->word);
    /* If this fails, the sleeper is awake or another ringer is waking it. */
    if (word & DOORBELL_ARMED && atomic_compare_exchange_strong(&doorbell->word, &word, word + 1))
        futex_wake_all(&doorbell->word);
}

uint32_t doorbell_arm(void) {
    if (doorbell_armings++ == 0) atomic_fetch_or(own_sleeper_word(), own_sleeper_bit());
    return atomic_fetch_or(&own_doorbell()->word, DOORBELL_ARMED) | DOORBELL_ARMED;
}

void doorbell_disarm(void) {
    if (--doorbell_armings) return;
    atomic_fetch_and(own_sleeper_word(), ~own_sleeper_bit());
    atomic_fetch_and(&own_doorbell()->word, ~(uint32_t)DOORBELL_ARMED);
}

bool doorbell_sleep(uint32_t ticket, int64_t nanoseconds) {
    futex_wait(&own_doorbell()->word, ticket, nanoseconds);
    return atomic_load(&own_doorbell()->word) != ticket;
}

void doorbell_ring_own(void) {
    doorbell_ring(own_doorbell());
}

void segment_wake(int local_rank) {
    doorbell_ring(&segment_entry(local_rank)->doorbell);
}

void segment_wake_all(void) {
    atomic_signal_fence(memory_order_seq_cst);
    for (int word = 0; word * 64 < job.local_size; word++) {
        uint64_t bits = atomic_load_explicit(&segment_sleepers()[word], memory_order_relaxed);
        for (; bits; bits &= bits - 1) segment_wake(word * 64 + __builtin_ctzll(bits));
    }
}
