/* The limits on sends that are set aside. */
#include "p2p/overflow.h"

#include "base/settings.h"
#include "boot/boot.h"
#include "host/layout.h"
#include "os/cgroup.h"
#include "unit/unit.h"

#include <unistd.h>

static int open_segment(void **state) {
    (void)state;
    return boot_join() || segment_open();
}

static size_t share(void) {
    return (size_t)cgroup_allows(CGROUP_MEMORY, sysconf(_SC_PHYS_PAGES) * getpagesize()) / 4;
}

TEST(what_other_ranks_have_taken_counts) {
    segment_entry(0)->host_overflow = share() - 100;
    assert_true(overflow_take(100, 0));
    assert_false(overflow_take(1, 0));
    assert_int_equal(overflow_in_use(), 100);
    overflow_give_back(100);
    assert_int_equal(segment_entry(0)->host_overflow, share() - 100);
}

TEST(a_limit_that_is_set_is_the_ranks_own) {
    settings.flow_overflow_limit = 2 * (int64_t)share();
    assert_true(overflow_take(2 * share(), 0));
    assert_false(overflow_take(1, 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_other_ranks_have_taken_counts),
        cmocka_unit_test(a_limit_that_is_set_is_the_ranks_own),
    };
    return cmocka_run_group_tests(tests, open_segment, NULL);
}
