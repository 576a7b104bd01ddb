/* Reads hints from an info, and reports those in force. */
#include "io/hints.h"

#include "base/constants.h"
#include "coll/coll.h"
#include "io/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_WINDOW = 1 << 20, /* Stays in the second-level cache while pieces are gathered. */
    LARGEST_WINDOW = 1 << 30,
    AGGREGATORS_PER_HOST = 4,
    LARGEST_STRIPE_FOR_WINDOW = 16 << 20,
};

static const char *const aggregation_names[] = {[AGGREGATE_NEVER] = "disable",
                                                [AGGREGATE_IF_USEFUL] = "automatic",
                                                [AGGREGATE_ALWAYS] = "enable"};

static void take_number(const struct info *info, const char *key, int base, int64_t lowest,
                        int64_t highest, int64_t *number) {
    int64_t value;
    if (info_number(info, key, base, &value) && value >= lowest && value <= highest)
        *number = value;
}

static void take_aggregation(const struct info *info, const char *key, enum aggregation *choice) {
    if (!info_flag(info, "collective_buffering", *choice != AGGREGATE_NEVER))
        *choice = AGGREGATE_NEVER;
    else if (*choice == AGGREGATE_NEVER)
        *choice = AGGREGATE_IF_USEFUL;
    for (size_t i = 0; i < COUNT_OF(aggregation_names); i++)
        if (info_says(info, key, aggregation_names[i])) *choice = (enum aggregation)i;
}

/* Of ROMIO's lists, only that for all hosts alike: "*:N" or "*:*". */
static void take_host_list(const char *list, int64_t *per_host) {
    char *end;
    if (!list || strncmp(list, "*:", 2) != 0) return;
    long count = strtol(list + 2, &end, 10);
    if (!strcmp(list + 2, "*")) *per_host = INT_MAX;
    if (!*end && count > 0 && count <= INT_MAX) *per_host = count;
}

/* If their number divides the servers', or theirs its, each aggregator keeps to its own. */
int64_t hints_aggregators(const struct file *file) {
    const struct file_hints *hints = &file->hints;
    int64_t count = hints->aggregators ? hints->aggregators
                                       : hints->aggregators_per_host * coll_host_count(file->comm);
    if (count > file->comm->size) count = file->comm->size;
    int64_t servers = hints->aggregators ? 0 : hints->striping.factor;
    while (servers > 0 && servers % count && count % servers) count--;
    return count;
}

int64_t hints_window_bytes(const struct file *file) {
    int64_t bytes = file->hints.window_bytes, stripe = file->hints.striping.unit;
    if (!stripe || (stripe > bytes && stripe > LARGEST_STRIPE_FOR_WINDOW)) return bytes;
    return stripe > bytes ? stripe : bytes - bytes % stripe;
}

int file_set_info(struct file *file, const struct info *info) {
    struct file_hints *hints = &file->hints;
    take_number(info, "cb_buffer_size", 10, 1, LARGEST_WINDOW, &hints->window_bytes);
    take_number(info, "cb_nodes", 10, 1, INT_MAX, &hints->aggregators);
    take_host_list(info_lookup(info, "cb_config_list"), &hints->aggregators_per_host);
    if (info_flag(info, "romio_no_indep_rw", false))
        hints->reads = hints->writes = AGGREGATE_ALWAYS;
    if (info_lookup(info, "romio_ds_read"))
        hints->reads_no_gaps = info_says(info, "romio_ds_read", "disable");
    take_aggregation(info, "romio_cb_read", &hints->reads);
    take_aggregation(info, "romio_cb_write", &hints->writes);
    return SL_SUCCESS;
}

void hints_init(struct file *file, const struct info *info) {
    file->hints = (struct file_hints){.window_bytes = DEFAULT_WINDOW,
                                      .aggregators_per_host = AGGREGATORS_PER_HOST,
                                      .striping.first_device = -1,
                                      .permissions = 0666,
                                      .reads = AGGREGATE_IF_USEFUL,
                                      .writes = AGGREGATE_IF_USEFUL};
    take_number(info, "file_perm", 8, 0, 07777, &file->hints.permissions);
    struct striping *striping = &file->hints.striping;
    take_number(info, "striping_unit", 10, 1, LARGEST_WINDOW, &striping->unit);
    take_number(info, "striping_factor", 10, -1, INT16_MAX, &striping->factor);
    take_number(info, "start_iodevice", 10, 0, INT16_MAX, &striping->first_device);
    take_number(info, "romio_lustre_start_iodevice", 10, 0, INT16_MAX, &striping->first_device);
    file_set_info(file, info);
}

int file_get_info(const struct file *file, struct info **info) {
    const struct file_hints *hints = &file->hints;
    bool buffering = hints->reads != AGGREGATE_NEVER || hints->writes != AGGREGATE_NEVER;
    char permissions[8];
    snprintf(permissions, sizeof permissions, "%04o", (unsigned)hints->permissions & 07777);
    const struct hint texts[] = {
        {"filename", *file->name && strlen(file->name) < SL_MAX_INFO_VAL ? file->name : NULL},
        {"collective_buffering", buffering ? "true" : "false"},
        {"romio_cb_read", aggregation_names[hints->reads]},
        {"romio_cb_write", aggregation_names[hints->writes]},
        {"file_perm", permissions},
        {"mpi_memory_alloc_kinds", MEMORY_KINDS},
        {NULL, NULL}};
    struct info *made;
    int error = info_report_hints(texts, NULL, &made);
    if (error) return error;
    error = info_set_number(made, "cb_buffer_size", hints_window_bytes(file));
    if (!error) error = info_set_number(made, "cb_nodes", hints_aggregators(file));
    if (!error && hints->striping.unit)
        error = info_set_number(made, "striping_unit", hints->striping.unit);
    if (!error && hints->striping.factor)
        error = info_set_number(made, "striping_factor", hints->striping.factor);
    return info_hand_over(made, error, info);
}
