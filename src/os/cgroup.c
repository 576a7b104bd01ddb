#include "os/cgroup.h"

#include "os/kernel_file.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* No quota reads "max" or -1. */
static int64_t processor_limit(const char *folder, bool unified) {
    char text[64], *rest;
    if (!kernel_file_read(text, sizeof text, "%s/%s", folder,
                          unified ? "cpu.max" : "cpu.cfs_quota_us"))
        return INT64_MAX;
    long quota = strtol(text, &rest, 10);
    if (quota <= 0) return INT64_MAX;
    if (!unified && !kernel_file_read(rest = text, sizeof text, "%s/cpu.cfs_period_us", folder))
        return INT64_MAX;
    long period = strtol(rest, NULL, 10);
    return period > 0 ? (quota + period - 1) / period : INT64_MAX;
}

static int64_t memory_limit(const char *folder, bool unified) {
    char text[64];
    kernel_file_read(text, sizeof text, "%s/%s", folder,
                     unified ? "memory.max" : "memory.limit_in_bytes");
    int64_t bytes = strtoll(text, NULL, 10);
    return bytes > 0 ? bytes : INT64_MAX;
}

int64_t cgroup_limit(enum cgroup_resource resource, const char *mount_point, char *memberships) {
    bool memory = resource == CGROUP_MEMORY;
    const char *controller = memory ? "memory" : "cpu";
    int64_t least = INT64_MAX;
    for (char *line; (line = strsep(&memberships, "\n"));) {
        strsep(&line, ":");
        char *names = strsep(&line, ":");
        if (!line) continue;
        bool unified = !*names, applies = unified;
        for (char *name; (name = strsep(&names, ","));) applies |= !strcmp(name, controller);
        if (!applies) continue;
        /* Every ancestor's limit applies; in a container only the top may be visible. */
        for (char *slash = line + (strcmp(line, "/") ? strlen(line) : 0); slash;
             slash = strrchr(line, '/')) {
            *slash = '\0';
            char folder[PATH_MAX];
            snprintf(folder, sizeof folder, "%s/%s%s", mount_point, unified ? "" : controller,
                     line);
            int64_t limit = (memory ? memory_limit : processor_limit)(folder, unified);
            if (limit < least) least = limit;
        }
    }
    return least;
}

int64_t cgroup_allows(enum cgroup_resource resource, int64_t amount) {
    char memberships[4096];
    kernel_file_read(memberships, sizeof memberships, "/proc/self/cgroup");
    int64_t limit = cgroup_limit(resource, "/sys/fs/cgroup", memberships);
    return limit < amount ? limit : amount;
}
