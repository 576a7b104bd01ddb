/* A pair settles on the faster way of copying, and notices when that changes. */
#include "host/copy_choice.h"

#include "unit/unit.h"

enum { BYTES = 1 << 20, MESSAGES = 10000 };

/* Returns how many went by the kernel. */
static int send_many(struct copy_choice *choice, int64_t by_ring, int64_t by_kernel) {
    int count = 0;
    for (int message = 0; message < MESSAGES; message++) {
        enum copy_way way = copy_choose(choice);
        copy_record(choice, way, way == COPY_BY_RING ? by_ring : by_kernel, BYTES);
        count += way == COPY_BY_KERNEL;
    }
    return count;
}

TEST(the_slower_way_gets_only_a_few_trials) {
    assert_in_range(send_many(&(struct copy_choice){0}, 30000, 90000), 1, MESSAGES / 100);
    assert_in_range(send_many(&(struct copy_choice){0}, 90000, 30000), MESSAGES * 99 / 100,
                    MESSAGES - 1);
}

TEST(a_change_is_followed) {
    struct copy_choice choice = {0};
    send_many(&choice, 30000, 60000);
    assert_true(send_many(&choice, 120000, 60000) > MESSAGES * 9 / 10);
    assert_true(send_many(&choice, 30000, 60000) < MESSAGES / 10);
}

TEST(one_interruption_changes_nothing) {
    struct copy_choice choice = {0};
    send_many(&choice, 30000, 40000);
    copy_record(&choice, COPY_BY_RING, 10000000, BYTES);
    choice.messages = 0;
    assert_int_equal(copy_choose(&choice), COPY_BY_RING);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_slower_way_gets_only_a_few_trials),
        cmocka_unit_test(a_change_is_followed),
        cmocka_unit_test(one_interruption_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
