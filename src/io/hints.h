/* The hints that a file takes. One that is unknown, or has a value out of range, is ignored. */
#pragma once

#include "comm/info.h"

struct file;

enum aggregation { AGGREGATE_NEVER, AGGREGATE_IF_USEFUL, AGGREGATE_ALWAYS };

struct file_hints {
    int64_t window_bytes, aggregators, permissions;
    enum aggregation reads, writes;
};

void hints_init(struct file *file, const struct info *info);
int file_set_info(struct file *file, const struct info *info);
int file_get_info(const struct file *file, struct info **info);
