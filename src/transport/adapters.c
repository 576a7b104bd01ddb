/* The files are those of Linux's Documentation/ABI/stable/sysfs-class-infiniband. */
#include "transport/adapters.h"

#include "base/settings.h"
#include "boot/boot.h"
#include "os/kernel_file.h"

#include <ctype.h>
#include <glob.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

enum { PORT_ACTIVE = 4, NODE_RNIC = 4, MOST_PORTS = 4 };

static const struct {
    const char *name, *driver, *providers;
} kinds[] = {
    [ADAPTER_SLINGSHOT] = {"Slingshot", NULL, "cxi"},
    [ADAPTER_EFA] = {"EFA", "efa", "efa"},
    [ADAPTER_OMNI_PATH] = {"Omni-Path", "hfi1", "psm2,opx"},
    [ADAPTER_INFINIBAND] = {"InfiniBand", NULL, NULL},
    [ADAPTER_TRUE_SCALE] = {"True Scale", "ib_qib", "psm"},
    [ADAPTER_ROCE] = {"RoCE", NULL, NULL},
    [ADAPTER_IWARP] = {"iWARP", NULL, "verbs"},
    [ADAPTER_NONE] = {"none", NULL, NULL},
};

const char *adapter_kind_name(enum adapter_kind kind) {
    return kinds[kind].name;
}

const char *adapter_kind_providers(enum adapter_kind kind) {
    return kinds[kind].providers;
}

static bool is_near(const char *folder) {
    char list[4096];
    cpu_set_t allowed;
    if (!kernel_file_read(list, sizeof list, "%s/device/local_cpulist", folder) ||
        sched_getaffinity(0, sizeof allowed, &allowed))
        return true;
    for (char *next = list; isdigit((unsigned char)*next); next += *next == ',') {
        long first = strtol(next, &next, 10),
             last = *next == '-' ? strtol(next + 1, &next, 10) : first;
        for (long cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
            if (CPU_ISSET(cpu, &allowed)) return true;
    }
    return false;
}

/* NULL stands for any. */
static bool has_driver(const char *folder, const char *driver) {
    char text[1024], line[64];
    kernel_file_read(text, sizeof text, "%s/device/uevent", folder);
    snprintf(line, sizeof line, driver ? "DRIVER=%s\n" : "DRIVER=", driver);
    return strstr(text, line);
}

/* Leaves the kind as it is unless a port is active. */
static void examine_ports(const char *folder, struct adapter *adapter) {
    char text[64];
    for (int port = 1; port <= MOST_PORTS; port++) {
        kernel_file_read(text, sizeof text, "%s/ports/%d/state", folder, port);
        if (strtol(text, NULL, 10) != PORT_ACTIVE) continue;
        kernel_file_read(text, sizeof text, "%s/ports/%d/rate", folder, port);
        adapter->gigabits = (int)max_size((size_t)adapter->gigabits, strtoul(text, NULL, 10));
        kernel_file_read(text, sizeof text, "%s/ports/%d/link_layer", folder, port);
        if (!strcmp(text, "InfiniBand\n")) adapter->kind = ADAPTER_INFINIBAND;
        if (!strcmp(text, "Ethernet\n") && adapter->kind == ADAPTER_NONE)
            adapter->kind = ADAPTER_ROCE;
        kernel_file_read(text, sizeof text, "%s/node_type", folder);
        if (strtol(text, NULL, 10) == NODE_RNIC) adapter->kind = ADAPTER_IWARP;
        for (int kind = 0; kind < ADAPTER_NONE; kind++)
            if (kinds[kind].driver && has_driver(folder, kinds[kind].driver)) adapter->kind = kind;
    }
}

static bool find(const char *pattern, glob_t *found) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", settings.network_root, pattern);
    return !glob(path, 0, NULL, found);
}

/* A container may show adapters whose device files it has not been given. */
static void survey_class(const char *folders, const char *files, enum adapter_kind kind,
                         struct adapters *adapters) {
    glob_t found;
    if (!find(files, &found)) return;
    globfree(&found);
    if (!find(folders, &found)) return;
    for (char **folder = found.gl_pathv; *folder && adapters->count < ADAPTERS_MAX; folder++) {
        struct adapter *adapter = &adapters->at[adapters->count];
        *adapter = (struct adapter){.kind = kind,
                                    .is_near = is_near(*folder),
                                    .is_emulated = !has_driver(*folder, NULL),
                                    .is_mellanox = has_driver(*folder, "mlx5_core")};
        snprintf(adapter->name, sizeof adapter->name, "%s", strrchr(*folder, '/') + 1);
        examine_ports(*folder, adapter);
        adapters->count += adapter->kind != ADAPTER_NONE;
    }
    globfree(&found);
}

static int compare(const void *first, const void *second) {
    const struct adapter *a = first, *b = second;
    return a->kind != b->kind           ? (int)a->kind - (int)b->kind
           : a->gigabits != b->gigabits ? b->gigabits - a->gigabits
                                        : strverscmp(a->name, b->name);
}

void adapters_survey(struct adapters *adapters) {
    adapters->count = 0;
    survey_class("/sys/class/cxi/cxi*", "/dev/cxi*", ADAPTER_SLINGSHOT, adapters);
    survey_class("/sys/class/infiniband/*", "/dev/infiniband/uverbs*", ADAPTER_NONE, adapters);
    qsort(adapters->at, (size_t)adapters->count, sizeof *adapters->at, compare);
}

const struct adapter *adapters_find(const struct adapters *adapters, const char *name) {
    for (const struct adapter *each = adapters->at; each < adapters->at + adapters->count; each++)
        if (!strncmp(name, each->name, strlen(each->name)) &&
            strchr(":-", name[strlen(each->name)]))
            return each;
    return NULL;
}

/* With as many ranks as adapters, each has one, and all are in use without striping. */
int adapters_deal(const struct adapters *adapters, const char *const *names, int count,
                  int rails[RAILS]) {
    int order[ADAPTERS_MAX] = {0}, near = 0,
        far = count = (int)min_size((size_t)count, ADAPTERS_MAX);
    for (int index = 0; index < count; index++) {
        const struct adapter *adapter = adapters_find(adapters, names[index]);
        order[!adapter || adapter->is_near ? near++ : --far] = index;
    }
    size_t share = settings.network_rails ? (size_t)settings.network_rails
                                          : (size_t)count / max_size((size_t)job.local_size, 1);
    int taken = (int)min_size(min_size(max_size(share, 1), RAILS), (size_t)count);
    if (!near) near = count;
    for (int rail = 0; rail < taken; rail++)
        rails[rail] = order[rail < near ? (job.local_rank * taken + rail) % near : rail];
    return taken;
}

unsigned adapter_window_kinds(unsigned offered, unsigned trusted) {
    if (settings.rma_adapter == RMA_ADAPTER_OFF) return 0;
    return settings.rma_adapter == RMA_ADAPTER_ON ? offered : offered & trusted;
}
