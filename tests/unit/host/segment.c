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
    segment_offset all = segment_allocate(SEGMENT_ARENA_BYTES);
    assert_int_not_equal(all, 0);
    assert_int_equal(segment_allocate(1), 0);
    segment_free(all, SEGMENT_ARENA_BYTES);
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
            const uint8_t *piece = (const uint8_t *)ring_take_piece(&reader, label);
            assert_true(piece[0] == ++read && piece[label.bytes - 1] == read);
        }
        assert_int_equal(pieces, 0);
    }
}

TEST(rings_keep_order_when_full_and_when_counters_wrap) {
    pass_pieces(segment_pair_ring(0, 0), false);
    pass_pieces(segment_pair_ring(0, 1), true);
}

struct end {
    struct ring_writer writer;
    struct ring_reader reader;
    struct shuttles shuttles;
    uint8_t written, read;
};

static void join_ends(struct end ends[2], uint32_t first_ring) {
    static struct doorbell doorbell;
    for (uint32_t side = 0; side < 2; side++)
        ends[side] = (struct end){.writer = {.ring = segment_pair_ring(0, first_ring + side),
                                             .data_bytes = PAIR_RING_DATA,
                                             .doorbell = &doorbell,
                                             .shuttles = &ends[side].shuttles},
                                  .reader = {.ring = segment_pair_ring(0, first_ring + !side),
                                             .data_bytes = PAIR_RING_DATA,
                                             .shuttles = &ends[side].shuttles}};
}

static void send_pieces(struct end *end, int most) {
    static char payload[PIECE_BYTES];
    for (; most; most--, end->written++) {
        size_t bytes = LONG_PIECE + (size_t)random_below(&seed, PIECE_BYTES - LONG_PIECE);
        memset(payload, end->written, bytes);
        end->writer.long_pieces = 0; /* No trial is due. */
        if (!ring_send_piece(&end->writer, 0, "head", 4, payload, bytes)) return;
    }
}

/* Returns how many came in shuttles. */
static int take_pieces(struct end *end, int most) {
    int shuttled = 0;
    for (struct label label; most-- && ring_peek(&end->reader, &label); end->read++) {
        const char *piece = ring_take_piece(&end->reader, label);
        assert_true((uint8_t)piece[0] == end->read && !memcmp(piece, piece + 1, label.bytes - 1U));
        shuttled += label.detail == IN_SHUTTLE;
        ring_leave_piece(&end->reader, label, piece);
        ring_consume(&end->reader);
    }
    return shuttled;
}

TEST(shuttles_are_made_only_for_traffic_in_both_directions) {
    struct end ends[2];
    join_ends(ends, 2);
    for (int round = 0; round < 100; round++) {
        send_pieces(&ends[0], 4);
        assert_int_equal(take_pieces(&ends[1], 4), 0);
    }
    for (int round = 1; round < 100; round++) {
        send_pieces(&ends[round % 2], 4);
        assert_int_equal(take_pieces(&ends[!(round % 2)], 4), 4);
    }
    assert_int_equal(ends[0].shuttles.made + ends[1].shuttles.made, 4);
}

TEST(shuttles_keep_order_and_stay_within_their_bounds) {
    int shuttled = 0;
    for (uint32_t first_ring = 4; first_ring < PAIR_RINGS; first_ring += 2) {
        struct end ends[2];
        join_ends(ends, first_ring);
        for (int step = 0; step < 300; step++) {
            send_pieces(&ends[random_below(&seed, 2)], random_below(&seed, 40));
            shuttled += take_pieces(&ends[random_below(&seed, 2)], random_below(&seed, 40));
        }
        assert_in_range(ends[0].shuttles.made, 1, SHUTTLES_PER_PEER);
    }
    assert_true(shuttled > 1000);
    int room = 0;
    while (segment_allocate(SHUTTLE_BYTES)) room++;
    assert_int_equal(room, SEGMENT_ARENA_BYTES / (64 << 10) - SHUTTLES_PER_RANK);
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
        cmocka_unit_test(shuttles_are_made_only_for_traffic_in_both_directions),
        cmocka_unit_test(shuttles_keep_order_and_stay_within_their_bounds),
        cmocka_unit_test(every_rank_waits_by_a_bit_of_its_own),
    };
    return cmocka_run_group_tests(tests, open_segment, NULL);
}
