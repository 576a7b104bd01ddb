#include "host/doorbell.h"

#include "boot/boot.h"
#include "host/layout.h"
#include "os/futex.h"

int doorbell_armings;

static int armings[ENDPOINTS];

static struct doorbell *own_doorbell(int endpoint) {
    return &segment_inbox(job.local_rank, endpoint)->doorbell;
}

void doorbell_wake(struct doorbell *doorbell) {
    uint32_t word = atomic_load(&doorbell->word);
    /* If this fails, the sleeper is awake or another ringer is waking it. */
    if (!(word & DOORBELL_ARMED) ||
        !atomic_compare_exchange_strong(&doorbell->word, &word, word + 1))
        return;
    futex_wake_all(&doorbell->word);
    for (unsigned bits = doorbell->deputies; bits; bits &= bits - 1)
        doorbell_wake(&segment_inbox(doorbell->local_rank, __builtin_ctz(bits))->doorbell);
}

static void mark_sleepers(uint32_t armed) {
    _Atomic uint64_t *word = &segment_sleepers()[job.local_rank / 64];
    uint64_t bit = (uint64_t)1 << job.local_rank % 64;
    if (!atomic_exchange(&own_entry->armed, armed) != !armed) atomic_fetch_xor(word, bit);
}

uint32_t doorbell_arm(int own, unsigned endpoints) {
    doorbell_armings++;
    mark_sleepers(own_entry->armed | endpoints);
    /* The sleeper's comes first, so that no ring of another is passed on in vain. */
    uint32_t ticket = atomic_fetch_or(&own_doorbell(own)->word, DOORBELL_ARMED) | DOORBELL_ARMED;
    for (; endpoints; endpoints &= endpoints - 1) {
        int endpoint = __builtin_ctz(endpoints);
        armings[endpoint]++;
        if (endpoint == own) continue;
        own_doorbell(endpoint)->local_rank = job.local_rank;
        own_doorbell(endpoint)->deputies |= 1U << own;
        own_doorbell(endpoint)->word |= DOORBELL_ARMED;
    }
    return ticket;
}

void doorbell_disarm(unsigned endpoints) {
    doorbell_armings--;
    for (; endpoints; endpoints &= endpoints - 1) {
        int endpoint = __builtin_ctz(endpoints);
        if (--armings[endpoint]) continue;
        mark_sleepers(own_entry->armed & ~(1U << endpoint));
        own_doorbell(endpoint)->word &= ~(uint32_t)DOORBELL_ARMED;
        if (own_doorbell(endpoint)->deputies) own_doorbell(endpoint)->deputies = 0;
    }
}

bool doorbell_sleep(int own, uint32_t ticket, int64_t nanoseconds) {
    futex_wait(&own_doorbell(own)->word, ticket, nanoseconds);
    return atomic_load(&own_doorbell(own)->word) != ticket;
}

void doorbell_ring_own(int endpoint) {
    doorbell_ring(own_doorbell(endpoint));
}

void doorbell_rouse_all(void) {
    for (uint32_t armed = own_entry->armed; armed; armed &= armed - 1) {
        doorbell_wake(own_doorbell(__builtin_ctz(armed)));
        futex_wake_all(&own_doorbell(__builtin_ctz(armed))->word);
    }
}

void segment_wake(int local_rank) {
    atomic_signal_fence(memory_order_seq_cst);
    uint32_t armed = atomic_load_explicit(&segment_entry(local_rank)->armed, memory_order_relaxed);
    for (; UNLIKELY(armed); armed &= armed - 1)
        doorbell_wake(&segment_inbox(local_rank, __builtin_ctz(armed))->doorbell);
}

void segment_wake_all(void) {
    atomic_signal_fence(memory_order_seq_cst);
    for (int word = 0; word * 64 < job.local_size; word++) {
        uint64_t bits = atomic_load_explicit(&segment_sleepers()[word], memory_order_relaxed);
        for (; bits; bits &= bits - 1) segment_wake(word * 64 + __builtin_ctzll(bits));
    }
}
