/* A placement by rule says the same as the table that it stands for. */
#include "boot/placement.h"

#include "unit/unit.h"

enum { MOST = 60 };

static void check_against(const struct placement *placement, const int *host_of, int ranks) {
    int place = 0;
    for (int host = 0; host < placement->hosts; host++) {
        assert_int_equal(placement_start(placement, host), place);
        for (int rank = 0, member = 0; rank < ranks; rank++) {
            if (host_of[rank] != host) continue;
            assert_int_equal(placement_host(placement, rank), host);
            assert_int_equal(placement_member(placement, rank), member++);
            assert_int_equal(placement_place(placement, rank), place);
            assert_int_equal(placement_rank(placement, place++), rank);
        }
        assert_in_range(placement_size(placement, host), placement->fewest, placement->most);
    }
    assert_int_equal(place, ranks);
    assert_true(placement->fewest > 0);
}

TEST(rules_and_tables_agree_with_counting) {
    uint64_t seed = random_seed();
    for (int trial = 0; trial < 2000; trial++) {
        int ranks = 1 + random_below(&seed, MOST), width = 1 + random_below(&seed, 12);
        int offset = random_below(&seed, width), stride = 1 + random_below(&seed, width);
        int host_of[MOST], table[4 * MOST + 1], hosts = 0;
        for (int rank = 0; rank < ranks; rank++) host_of[rank] = (offset + rank * stride) / width;
        struct placement placement = placement_by_rule(ranks, offset, stride, width);
        check_against(&placement, host_of, ranks);

        for (int rank = 0; rank < ranks; rank++) {
            table[rank] = host_of[rank] = trial % 2 ? rank / width : random_below(&seed, hosts + 1);
            hosts += host_of[rank] == hosts;
        }
        placement = placement_by_table(ranks, hosts, table);
        check_against(&placement, host_of, ranks);
        assert_true(trial % 2 == 0 || !placement.table);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(rules_and_tables_agree_with_counting)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
