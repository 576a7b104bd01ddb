/* Limits on the processors that a process may use. */
#pragma once

/* An array of this many cpu_set_t holds the 8192 processors that Linux allows. */
enum { PROCESSOR_SETS = 8 };

/* The tightest CPU quota, in processors, of the cgroups listed in `memberships` (the text of
 * /proc/PID/cgroup, which is overwritten) and their ancestors. INT_MAX if there is none. */
int cgroup_quota(const char *mount_point, char *memberships);
