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

TEST(the_first_messages_warm_the_ring_whatever_they_cost) {
    struct copy_choice choice = {0};
    copy_record(&choice, COPY_BY_KERNEL, 60000, BYTES);
    for (int message = 0; message < 5; message++) {
        assert_int_equal(copy_choose(&choice), COPY_BY_RING);
        copy_record(&choice, COPY_BY_RING, 900000, BYTES);
    }
}

TEST(a_peer_that_is_busy_fetching_doubles_the_rings_cost_but_adds_no_wait) {
    enum { COPYING = 1000 * 1000 * 1000 };
    for (int fetches = 0; fetches < 2; fetches++) {
        struct copy_choice choice = {0};
        struct copy_timer timer = {0};
        copy_timer_add(&timer);
        if (fetches) {
            copy_timer_hear(&timer, PEER_CLEARED);
            copy_timer_hear(&timer, PEER_FETCHED);
        }
        assert_int_equal(timer.since, 0);
        copy_timer_hear(&timer, PEER_SENT_DATA);
        copy_timer_leave_out(&timer, -COPYING);
        copy_timer_finish(&timer, (size_t)1024 * BYTES, &choice);
        uint32_t least = (uint32_t)(COPYING / 1025) << fetches;
        assert_in_range(choice.costs[COPY_BY_RING], least, 2 * least - 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_slower_way_gets_only_a_few_trials),
        cmocka_unit_test(a_change_is_followed),
        cmocka_unit_test(the_first_messages_warm_the_ring_whatever_they_cost),
        cmocka_unit_test(a_peer_that_is_busy_fetching_doubles_the_rings_cost_but_adds_no_wait),
        cmocka_unit_test(one_interruption_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
