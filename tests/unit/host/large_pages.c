/* With pages of 64 KiB, as on many ARM hosts, the kernel takes advice only at their boundaries. */
#include "boot/boot.h"
#include "host/layout.h"
#include "unit/unit.h"

#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 64 << 10 };

static struct { segment_offset start, end; } advised;

int getpagesize(void) {
    return PAGE;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved. */
int madvise(void *start, size_t bytes, int advice) {
    (void)advice;
    advised.start = (uintptr_t)start - (uintptr_t)segment_base;
    advised.end = advised.start + bytes;
    return 0; /* And nothing is done, as under qemu-user. */
}

static int open_segment(void **state) {
    (void)state;
    return boot_join() || segment_open();
}

TEST(large_blocks_go_back_as_whole_pages) {
    segment_offset block = segment_allocate(PAGE);
    segment_free(block, PAGE);
    assert_int_equal(advised.start, block);
    assert_int_equal(advised.start % PAGE, 0);
}

TEST(blocks_are_zeroed_even_if_advice_is_ignored) {
    segment_offset block = segment_allocate(PAGE);
    char *memory = memset(segment_at(block), 1, PAGE);
    segment_free(block, PAGE);
    assert_true(!memory[0] && !memcmp(memory, memory + 1, PAGE - 1));
}

TEST(rings_are_mapped_from_the_start_of_a_page) {
    for (uint32_t number = 0; number < PAIR_RINGS; number++) {
        struct ring *ring = segment_pair_ring(0, number);
        segment_prefault(ring, sizeof *ring);
        assert_int_equal(advised.start, ((char *)ring - segment_base) / PAGE * PAGE);
        assert_int_equal(advised.end, ring->data - segment_base);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(large_blocks_go_back_as_whole_pages),
        cmocka_unit_test(blocks_are_zeroed_even_if_advice_is_ignored),
        cmocka_unit_test(rings_are_mapped_from_the_start_of_a_page),
    };
    return cmocka_run_group_tests(tests, open_segment, NULL);
}
