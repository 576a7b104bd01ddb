/* Reads hints from an info, and reports those in force. */
#include "io/hints.h"

#include "base/constants.h"
#include "boot/boot.h"
#include "io/file.h"

#include <stdio.h>
#include <string.h>

enum {
    DEFAULT_WINDOW = 1 << 20, /* Stays in the second-level cache while pieces are gathered. */
    LARGEST_WINDOW = 1 << 30,
    AGGREGATORS_PER_HOST = 4,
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

int file_set_info(struct file *file, const struct info *info) {
    struct file_hints *hints = &file->hints;
    take_number(info, "cb_buffer_size", 10, 1, LARGEST_WINDOW, &hints->window_bytes);
    take_number(info, "cb_nodes", 10, 1, INT_MAX, &hints->aggregators);
    if (hints->aggregators > file->comm->size) hints->aggregators = file->comm->size;
    take_aggregation(info, "romio_cb_read", &hints->reads);
    take_aggregation(info, "romio_cb_write", &hints->writes);
    return SL_SUCCESS;
}

void hints_init(struct file *file, const struct info *info) {
    file->hints = (struct file_hints){.window_bytes = DEFAULT_WINDOW,
                                      .aggregators = (int64_t)AGGREGATORS_PER_HOST * job.host_count,
                                      .permissions = 0666,
                                      .reads = AGGREGATE_IF_USEFUL,
                                      .writes = AGGREGATE_IF_USEFUL};
    take_number(info, "file_perm", 8, 0, 07777, &file->hints.permissions);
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
    error = info_set_number(made, "cb_buffer_size", hints->window_bytes);
    if (!error) error = info_set_number(made, "cb_nodes", hints->aggregators);
    return info_hand_over(made, error, info);
}
