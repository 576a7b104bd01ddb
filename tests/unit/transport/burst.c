/* The end of a burst is left for the next poll only while the program's polls come at once. */
#include "transport/burst.h"

#include "unit/unit.h"

static int64_t now = SECOND;

static void burst_then(int64_t pause) {
    burst_extend(burst_habits, now += MILLISECOND);
    burst_judge(burst_habits, now += pause);
}

static int bursts_until_trusted(void) {
    int bursts = 0;
    for (; !burst_may_wait(burst_habits); bursts++) burst_then(MICROSECOND);
    return bursts;
}

TEST(trust_is_earned_and_one_late_poll_ends_it) {
    assert_int_equal(bursts_until_trusted(), BURST_PROMPT_TO_TRUST);
    burst_then(BURST_LATE);
    assert_true(bursts_until_trusted() > BURST_PROMPT_TO_TRUST);
    burst_extend(burst_habits, now);
    burst_extend(burst_habits, now += BURST_LATE); /* It computed between two sends. */
    assert_false(burst_may_wait(burst_habits));
}

TEST(a_program_that_alternates_is_seldom_late) {
    int late = 0;
    *burst_habits = (struct burst_habit){0};
    for (int round = 0; round < 1000; round++) {
        for (int burst = 0; burst < 20; burst++) burst_then(MICROSECOND);
        late += burst_may_wait(burst_habits);
        burst_then(MILLISECOND);
    }
    assert_in_range(late, 1, 4);
    assert_in_range(bursts_until_trusted(), 1, 64);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(trust_is_earned_and_one_late_poll_ends_it),
        cmocka_unit_test(a_program_that_alternates_is_seldom_late),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
