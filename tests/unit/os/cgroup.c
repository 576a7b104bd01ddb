/* A cgroup's limits are read from either version's files. */
#include "os/cgroup.h"
#include "unit/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const tree[][2] = {
    {"cpu.max", "max 100000\n"},
    {"job", NULL},
    {"job/cpu.max", "250000 100000\n"},
    {"job/step", NULL},
    {"job/step/cpu.max", "800000 100000\n"},
    {"job/memory.max", "8589934592\n"},
    {"job/step/memory.max", "max\n"},
    {"memory", NULL},
    {"memory/memory.limit_in_bytes", "1048576\n"},
    {"cpu", NULL},
    {"cpu/cpu.cfs_quota_us", "20000\n"},
    {"cpu/cpu.cfs_period_us", "50000\n"},
};
static char root[] = "/tmp/sluice-cgroup.XXXXXX";

static int make_tree(void **state) {
    (void)state;
    if (!mkdtemp(root) || chdir(root)) return -1;
    for (size_t i = 0; i < sizeof tree / sizeof *tree; i++) {
        FILE *file = tree[i][1] ? fopen(tree[i][0], "w") : NULL;
        if (file) fputs(tree[i][1], file);
        if (file ? fclose(file) : mkdir(tree[i][0], S_IRWXU)) return -1;
    }
    return 0;
}

static int remove_tree(void **state) {
    (void)state;
    for (size_t i = sizeof tree / sizeof *tree; i > 0; i--) remove(tree[i - 1][0]);
    return rmdir(root);
}

TEST(the_tightest_ancestor_wins_rounded_up) {
    assert_int_equal(cgroup_limit(CGROUP_PROCESSORS, root, (char[]){"0::/job/step\n"}), 3);
}

TEST(no_quota_is_no_limit) {
    assert_int_equal(cgroup_limit(CGROUP_PROCESSORS, root, (char[]){"0::/\n"}), INT64_MAX);
    assert_int_equal(cgroup_limit(CGROUP_PROCESSORS, root, (char[]){"3:cpuset:/job\nnonsense"}),
                     INT64_MAX);
}

TEST(a_container_sees_only_the_top_of_version_1) {
    assert_int_equal(
        cgroup_limit(CGROUP_PROCESSORS, root, (char[]){"5:memory:/a\n4:cpu,cpuacct:/docker/a\n"}),
        1);
}

TEST(memory_is_limited_by_an_ancestor) {
    assert_int_equal(cgroup_limit(CGROUP_MEMORY, root, (char[]){"0::/job/step\n"}), 8L << 30);
    assert_int_equal(cgroup_limit(CGROUP_MEMORY, root, (char[]){"5:memory:/a\n"}), 1 << 20);
    assert_int_equal(cgroup_limit(CGROUP_MEMORY, root, (char[]){"4:cpu:/\n"}), INT64_MAX);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tightest_ancestor_wins_rounded_up),
        cmocka_unit_test(no_quota_is_no_limit),
        cmocka_unit_test(a_container_sees_only_the_top_of_version_1),
        cmocka_unit_test(memory_is_limited_by_an_ancestor),
    };
    return cmocka_run_group_tests(tests, make_tree, remove_tree);
}
