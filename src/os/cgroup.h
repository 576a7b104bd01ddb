/* Limits that control groups of either version put on a process. */
#pragma once

#include <stdint.h>

enum cgroup_resource {
    CGROUP_PROCESSORS, /* The CPU quota, in whole processors, rounded up. */
    CGROUP_MEMORY,     /* In bytes. */
};

/* The tightest limit of the cgroups listed in `memberships` (the text of /proc/PID/cgroup, which
 * is overwritten) and their ancestors. INT64_MAX if there is none. */
int64_t cgroup_limit(enum cgroup_resource resource, const char *mount_point, char *memberships);

/* `amount`, or this process's limit if that is less. */
int64_t cgroup_allows(enum cgroup_resource resource, int64_t amount);
