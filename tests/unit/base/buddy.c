/* The buddy system hands out every free part, and none twice. */
#include "base/buddy.h"

#include "unit/unit.h"

#include <string.h>

enum { SMALLEST = 16, LEAVES = 256, ORDERS = 9, TURNS = 20000 };

static bool is_free(const bool *used, int first, int leaves) {
    return !memchr(used + first, true, (size_t)leaves);
}

static bool any_is_free(const bool *used, int leaves) {
    for (int first = 0; first < LEAVES; first += leaves)
        if (is_free(used, first, leaves)) return true;
    return false;
}

TEST(a_part_is_refused_only_if_no_aligned_one_is_free) {
    uint64_t seed = random_seed();
    struct buddy buddy = {.bytes = (size_t)SMALLEST * LEAVES, .smallest = SMALLEST};
    bool used[LEAVES] = {0};
    int lengths[LEAVES] = {0};
    for (int turn = 0; turn < TURNS; turn++) {
        int first = random_below(&seed, LEAVES), leaves = 1 << random_below(&seed, ORDERS);
        if (lengths[first]) {
            buddy_return(&buddy, (size_t)first * SMALLEST, (size_t)lengths[first] * SMALLEST);
            memset(used + first, false, (size_t)lengths[first]);
            lengths[first] = 0;
            continue;
        }
        if (random_below(&seed, 16)) continue; /* So that it does not stay full. */
        size_t offset, bytes = (size_t)(leaves * SMALLEST - random_below(&seed, SMALLEST));
        bool taken = buddy_take(&buddy, bytes, &offset);
        assert_int_equal(taken, any_is_free(used, leaves));
        if (!taken) continue;
        first = (int)(offset / SMALLEST);
        assert_true(first % leaves == 0 && first < LEAVES && is_free(used, first, leaves));
        memset(used + first, true, (size_t)leaves);
        lengths[first] = leaves;
    }
    buddy_clear(&buddy);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_part_is_refused_only_if_no_aligned_one_is_free),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
