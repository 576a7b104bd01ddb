/* The arena and the rings of a host's segment. */
#include "boot/boot.h"
#include "host/layout.h"
#include "unit/unit.h"

static uint64_t seed;

static int open_segment(void **state) {
    (void)state;
    return boot_join() || segment_open();
}

TEST(allocations_are_zeroed_and_apart) {
    enum { SLOTS = 64 };
    struct {
        segment_offset offset;
        size_t bytes;
    } live[SLOTS] = {0};
    for (int step = 0; step < 4000 + SLOTS; step++) {
        int slot = step < 4000 ? random_below(&seed, SLOTS) : step - 4000;
        char *memory = segment_at(live[slot].offset);
        if (live[slot].offset) {
            assert_true(memory[0] == slot + 1 && !memcmp(memory, memory + 1, live[slot].bytes - 1));
            segment_free(live[slot].offset, live[slot].bytes);
            live[slot].offset = 0;
        } else if (step < 4000) {
            live[slot].bytes = 1 + (size_t)random_below(&seed, 2 << random_below(&seed, 16));
            live[slot].offset = segment_allocate(live[slot].bytes);
            assert_true(live[slot].offset && live[slot].offset % 128 == 0);
            memory = segment_at(live[slot].offset);
            assert_true(!memory[0] && !memcmp(memory, memory + 1, live[slot].bytes - 1));
            memset(memory, slot + 1, live[slot].bytes);
        }
    }
    assert_int_not_equal(segment_allocate(SEGMENT_ARENA_BYTES), 0);
    assert_int_equal(segment_allocate(1), 0);
}

static void pass_pieces(struct ring *ring, bool shared) {
    /* Both counters wrap during the test. */
    struct position start = {.cells = UINT32_MAX - 4 * RING_CELLS + 1,
                             .data = UINT32_MAX - PAIR_RING_DATA + 1};
    struct ring_writer writer = {.ring = ring,
                                 .next = start,
                                 .consumed = start,
                                 .data_bytes = PAIR_RING_DATA,
                                 .shared = shared};
    struct ring_reader reader = {.ring = ring, .next = start, .data_bytes = PAIR_RING_DATA};
    atomic_store(&ring->consumed, position_word(start));
    atomic_store(&ring->reserved, position_word(start));
    uint8_t written = 0, read = 0;
    for (int round = 0; round < 400; round++) {
        int largest = round % 2 ? 64 : 16384, pieces = 0;
        for (struct position place;; pieces++) {
            uint16_t bytes = (uint16_t)(1 + random_below(&seed, largest));
            if (!ring_reserve(&writer, bytes, &place)) break;
            assert_true(place.data % PAIR_RING_DATA + bytes <= PAIR_RING_DATA);
            memset(writer.ring->data + place.data % PAIR_RING_DATA, ++written, bytes);
            ring_publish(ring, place.cells, (struct label){.bytes = bytes});
        }
        assert_in_range(pieces, PAIR_RING_DATA / 16384 - 2, RING_CELLS);
        for (struct label label; ring_peek(&reader, &label); ring_consume(&reader), pieces--) {
            const uint8_t *piece = (const uint8_t *)ring_take_piece(&reader, label.bytes);
            assert_true(piece[0] == ++read && piece[label.bytes - 1] == read);
        }
        assert_int_equal(pieces, 0);
    }
}

TEST(rings_keep_order_when_full_and_when_counters_wrap) {
    pass_pieces(segment_pair_ring(0, 0), false);
    pass_pieces(segment_pair_ring(0, 1), true);
}

/* A rank that found its bit set by another would sleep without looking again. */
TEST(every_rank_waits_by_a_bit_of_its_own) {
    static struct waiters waiters;
    int own = job.local_rank;
    for (job.local_rank = 0; job.local_rank < MAX_LOCAL_RANKS; job.local_rank++) {
        assert_true(waiters_join(&waiters));
        assert_false(waiters_join(&waiters));
    }
    job.local_rank = own;
}

int main(void) {
    seed = random_seed();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(allocations_are_zeroed_and_apart),
        cmocka_unit_test(rings_keep_order_when_full_and_when_counters_wrap),
        cmocka_unit_test(every_rank_waits_by_a_bit_of_its_own),
    };
    return cmocka_run_group_tests(tests, open_segment, NULL);
}
