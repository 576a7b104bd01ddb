/* Counts the processors that this process may use. */
#include "boot/processors.h"
#include "boot/way.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool read_text(const char *folder, const char *name, char *text, size_t capacity) {
    char path[PATH_MAX + NAME_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return false;
    ssize_t length = read(fd, text, capacity - 1);
    close(fd);
    text[length < 0 ? 0 : length] = '\0';
    return length > 0;
}

/* One cgroup's quota in whole processors, rounded up. No quota reads "max" or -1. */
static long folder_quota(const char *folder, bool unified) {
    char text[64], *rest;
    if (!read_text(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", text, sizeof text))
        return INT_MAX;
    long quota = strtol(text, &rest, 10);
    if (quota <= 0) return INT_MAX;
    if (!unified && !read_text(folder, "cpu.cfs_period_us", rest = text, sizeof text))
        return INT_MAX;
    long period = strtol(rest, NULL, 10);
    return period > 0 ? (quota + period - 1) / period : INT_MAX;
}

int cgroup_quota(const char *mount_point, char *memberships) {
    long least = INT_MAX;
    for (char *line; (line = strsep(&memberships, "\n"));) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        if (!line) continue;
        bool unified = !*controllers, limits_cpu = unified;
        for (char *name; (name = strsep(&controllers, ","));) limits_cpu |= !strcmp(name, "cpu");
        if (!limits_cpu) continue;
        /* Every ancestor's quota applies; in a container only the top may be visible. */
        for (char *slash = line + (strcmp(line, "/") ? strlen(line) : 0); slash;
             slash = strrchr(line, '/')) {
            *slash = '\0';
            char folder[PATH_MAX];
            snprintf(folder, sizeof folder, "%s%s%s", mount_point, unified ? "" : "/cpu", line);
            long quota = folder_quota(folder, unified);
            if (quota < least) least = quota;
        }
    }
    return (int)least;
}

int boot_processors_within_quota(int count) {
    char memberships[4096];
    if (!read_text("/proc/self", "cgroup", memberships, sizeof memberships)) return count;
    int quota = cgroup_quota("/sys/fs/cgroup", memberships);
    return quota < count ? quota : count;
}

int boot_usable_processors(void) {
    cpu_set_t allowed[PROCESSOR_SETS];
    if (sched_getaffinity(0, sizeof allowed, allowed)) return 1;
    return boot_processors_within_quota(CPU_COUNT_S(sizeof allowed, allowed));
}
