#include "transport/shm/ring.h"

#include "boot/boot.h"
#include "transport/shm/segment.h"

enum { WAITER_BITS = RING_WAITER_WORDS * 64 };

static bool fits(const struct ring_writer *writer, struct position end) {
    return end.cells - writer->consumed.cells <= RING_CELLS &&
           end.data - writer->consumed.data <= writer->data_bytes;
}

bool ring_reserve(struct ring_writer *writer, uint32_t bytes, struct position *place) {
    struct ring *ring = writer->ring;
    struct position start = writer->next, end;
    if (writer->shared) start = atomic_load_explicit(&ring->reserved, memory_order_relaxed);
    for (;;) {
        *place =
            (struct position){start.cells, ring_place_piece(start.data, bytes, writer->data_bytes)};
        end = (struct position){place->cells + 1,
                                place->data + (uint32_t)round_up(bytes, CACHE_LINE)};
        /* Others move an inbox on, so an old view of it could have wrapped into looking new. */
        if (writer->shared || !fits(writer, end))
            writer->consumed = atomic_load_explicit(&ring->consumed, memory_order_acquire);
        /* A stale `start` can lie behind `consumed`; then the exchange below fails and renews it.
         */
        bool stale = (int32_t)(start.cells - writer->consumed.cells) < 0;
        if (!stale && !fits(writer, end)) return false;
        if (!writer->shared || atomic_compare_exchange_weak(&ring->reserved, &start, end)) break;
    }
    writer->next = end;
    return true;
}

void ring_ask_for_room(struct ring *ring, int local_rank) {
    _Atomic uint64_t *word = &ring->waiters[local_rank % WAITER_BITS / 64];
    uint64_t bit = (uint64_t)1 << local_rank % 64;
    if (atomic_load(word) & bit) return;
    atomic_fetch_or(word, bit);
    atomic_store(&ring->wanted, true);
}

void ring_wake_writers(struct ring *ring) {
    atomic_store(&ring->wanted, false);
    for (int word = 0; word < RING_WAITER_WORDS && word * 64 < job.local_size; word++) {
        if (!atomic_load(&ring->waiters[word])) continue;
        for (uint64_t bits = atomic_exchange(&ring->waiters[word], 0); bits; bits &= bits - 1)
            for (int rank = word * 64 + __builtin_ctzll(bits); rank < job.local_size;
                 rank += WAITER_BITS)
                segment_wake(rank);
    }
}
