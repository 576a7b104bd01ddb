/* Slurm's host lists expand as `scontrol show hostnames` expands them. */
#include "plan/hosts.h"
#include "unit/unit.h"

static void expect_hosts(const char *list, const char *const *expected) {
    struct words names = {0};
    assert_true(slurm_expand_hosts(list, &names));
    int count = 0;
    while (expected[count]) count++;
    assert_int_equal(names.count, count);
    for (int i = 0; i < count; i++) assert_string_equal(names.items[i], expected[i]);
    words_free(&names);
}

TEST(keeps_widths_and_order) {
    expect_hosts("a,n[009-010,7],b", (const char *[]){"a", "n009", "n010", "n7", "b", NULL});
    expect_hosts("n[9-10]", (const char *[]){"n9", "n10", NULL});
    expect_hosts("r[1-2]n[3,5]", (const char *[]){"r1n3", "r1n5", "r2n3", "r2n5", NULL});
}

TEST(refuses_malformed_and_endless_lists) {
    static const char *const lists[] = {"n[1",   "n[]",  "n[3-1]",
                                        "n[1,]", "n[a]", "n[0-99999999999]"};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        struct words names = {0};
        assert_false(slurm_expand_hosts(lists[i], &names));
        words_free(&names);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keeps_widths_and_order),
        cmocka_unit_test(refuses_malformed_and_endless_lists),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
