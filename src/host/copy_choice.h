/* Whether a long message from this host goes better through the rings, in two pipelined copies, or
 * by the kernel's one. That depends on the processor, the kernel, the caches and what else runs, so
 * each pair times the way that it uses, and now and then the other. */
#pragma once

#include "base/compiler.h"

enum copy_way { COPY_BY_RING, COPY_BY_KERNEL };

/* It starts as zeroes. */
struct copy_choice {
    uint32_t costs[2]; /* By way, in nanoseconds for a MiB. */
    uint32_t messages, next_trial;
};

/* In nanoseconds. Where ranks share processors, it stands still while others run. */
int64_t copy_clock(void);

enum copy_way copy_choose(struct copy_choice *choice);
void copy_record(struct copy_choice *choice, enum copy_way way, int64_t nanoseconds, size_t bytes);
