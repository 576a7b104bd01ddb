/* Set operations on groups agree with the definitions, worked out by brute force. */
#include "base/constants.h"
#include "comm/group.h"
#include "unit/unit.h"

enum { UNIVERSE = 24, ROUNDS = 2000 };

struct list_of_members {
    process_id members[2 * UNIVERSE];
    int size;
};

static int place_in(const struct list_of_members *list, process_id process) {
    for (int i = 0; i < list->size; i++)
        if (list->members[i] == process) return i;
    return SL_UNDEFINED;
}

/* Evenly spaced, up or down, or scattered over two jobs. */
static struct group *random_group(uint64_t *seed, struct list_of_members *list) {
    int stride = random_below(seed, 7) - 3, next = random_below(seed, UNIVERSE);
    list->size = 0;
    for (int left = random_below(seed, UNIVERSE); left && next >= 0 && next < UNIVERSE; left--) {
        process_id process = process_of(stride || random_below(seed, 4) ? 7 : 0xfffffff0, next);
        if (place_in(list, process) == SL_UNDEFINED) list->members[list->size++] = process;
        next = stride ? next + stride : random_below(seed, UNIVERSE);
    }
    struct group *group;
    assert_int_equal(group_of_processes(list->members, list->size, NULL, &group), SL_SUCCESS);
    return group;
}

static void expect_and_free(struct group *group, const struct list_of_members *expected) {
    assert_int_equal(group->roster.size, expected->size);
    assert_int_equal(group == &group_empty, !expected->size);
    for (int i = 0; i < expected->size; i++) {
        assert_int_equal(roster_process(&group->roster, i), expected->members[i]);
        assert_int_equal(group_rank_of(group, expected->members[i]), i);
    }
    group_free(group);
}

TEST(set_operations_match_their_definitions) {
    uint64_t seed = random_seed();
    for (int round = 0; round < ROUNDS; round++) {
        struct list_of_members a, b, common = {.size = 0}, only = {.size = 0};
        struct group *first = random_group(&seed, &a), *second = random_group(&seed, &b), *result;
        struct list_of_members either = a;
        for (int i = 0; i < a.size; i++) {
            int translated;
            group_translate_ranks(first, 1, &i, second, &translated);
            assert_int_equal(translated, place_in(&b, a.members[i]));
            struct list_of_members *side = translated == SL_UNDEFINED ? &only : &common;
            side->members[side->size++] = a.members[i];
        }
        for (int i = 0; i < b.size; i++)
            if (place_in(&a, b.members[i]) == SL_UNDEFINED)
                either.members[either.size++] = b.members[i];
        group_union(first, second, &result);
        expect_and_free(result, &either);
        group_intersection(first, second, &result);
        expect_and_free(result, &common);
        group_difference(first, second, &result);
        expect_and_free(result, &only);
        group_free(first);
        group_free(second);
    }
}

/* A quadratic method would not finish. */
TEST(half_a_million_members_can_be_reordered_and_compared) {
    enum { SIZE = 500000 };
    struct group *all, *shuffled;
    group_of_range(process_of(1, 0), 1, SIZE, NULL, &all);
    assert_int_equal(group_select_ranges(all, 2, (int[][3]){{1, SIZE - 1, 2}, {SIZE - 2, 0, -2}},
                                         GROUP_INCLUDE, &shuffled),
                     SL_SUCCESS);
    int result;
    group_compare(all, shuffled, &result);
    assert_int_equal(result, SL_SIMILAR);
    group_free(all);
    group_free(shuffled);
}

TEST(bad_ranks_and_ranges_are_refused) {
    struct group *all, *result;
    group_of_range(process_of(1, 0), 1, 4, NULL, &all);
    assert_int_equal(group_select_ranks(all, 2, (int[]){1, 1}, GROUP_INCLUDE, &result),
                     SL_ERR_RANK);
    assert_int_equal(group_select_ranks(all, 1, (int[]){4}, GROUP_EXCLUDE, &result), SL_ERR_RANK);
    assert_int_equal(group_select_ranges(all, 1, (int[][3]){{0, 3, 0}}, GROUP_INCLUDE, &result),
                     SL_ERR_ARG);
    assert_int_equal(group_select_ranges(all, 1, (int[][3]){{0, 3, -1}}, GROUP_INCLUDE, &result),
                     SL_ERR_ARG);
    assert_int_equal(
        group_select_ranges(all, 1, (int[][3]){{0, INT32_MAX, 1}}, GROUP_EXCLUDE, &result),
        SL_ERR_RANK);
    group_free(all);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(set_operations_match_their_definitions),
        cmocka_unit_test(half_a_million_members_can_be_reordered_and_compared),
        cmocka_unit_test(bad_ranks_and_ranges_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
