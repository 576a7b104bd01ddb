/* MPI_Dims_create gives the most even factors. */
#include "base/constants.h"
#include "unit/unit.h"
#include "world/topology.h"

static int least_spread_of_three(int nodes) {
    int least = nodes;
    for (int a = 1; a * a * a <= nodes; a++)
        for (int b = a; a * b * b <= nodes; b++)
            if (nodes % (a * b) == 0 && nodes / (a * b) - a < least) least = nodes / (a * b) - a;
    return least;
}

TEST(three_factors_are_as_even_as_a_full_search_finds) {
    for (int nodes = 1; nodes <= 5000; nodes++) {
        int sizes[3] = {0};
        assert_int_equal(dims_create(nodes, 3, sizes), SL_SUCCESS);
        assert_int_equal(sizes[0] * sizes[1] * sizes[2], nodes);
        assert_true(sizes[0] >= sizes[1] && sizes[1] >= sizes[2]);
        assert_int_equal(sizes[0] - sizes[2], least_spread_of_three(nodes));
    }
}

TEST(a_tie_goes_to_the_greater_small_factors) {
    int sizes[3] = {0};
    assert_int_equal(dims_create(5040, 3, sizes), SL_SUCCESS);
    assert_memory_equal(sizes, ((int[]){21, 16, 15}), sizeof sizes); /* Not 20, 18, 14. */
}

TEST(hard_numbers_work_in_any_number_of_dimensions) {
    const int hard[] = {INT32_MAX, 2095133040, 1 << 30, 2 * 1073741789, 720720 * 2971};
    for (size_t i = 0; i < COUNT_OF(hard); i++) {
        for (int dimensions = 1; dimensions <= 40; dimensions++) {
            int sizes[40] = {0};
            int64_t product = 1;
            assert_int_equal(dims_create(hard[i], dimensions, sizes), SL_SUCCESS);
            for (int d = 0; d < dimensions; d++) product *= sizes[d];
            assert_int_equal(product, hard[i]);
        }
    }
}

TEST(given_sizes_are_kept_or_refused) {
    int sizes[] = {0, 3, 0};
    assert_int_equal(dims_create(24, 3, sizes), SL_SUCCESS);
    assert_memory_equal(sizes, ((int[]){4, 3, 2}), sizeof sizes);
    assert_int_equal(dims_create(7, 2, (int[]){0, 3}), SL_ERR_DIMS);
    assert_int_equal(dims_create(12, 2, (int[]){2, 3}), SL_ERR_DIMS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(three_factors_are_as_even_as_a_full_search_finds),
        cmocka_unit_test(a_tie_goes_to_the_greater_small_factors),
        cmocka_unit_test(hard_numbers_work_in_any_number_of_dimensions),
        cmocka_unit_test(given_sizes_are_kept_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
