/* Memory for translated arrays, which lasts for one call. Short ones need no allocation. */
#pragma once

#include "base/compiler.h"

struct scratch {
    size_t used;
    struct scratch_block *blocks;
    int64_t words[512];
};

static inline void scratch_init(struct scratch *scratch) {
    scratch->used = 0;
    scratch->blocks = NULL;
}

/* NULL, with the cause recorded, when out of memory. A negative count is taken as 0. */
void *scratch_take(struct scratch *scratch, int64_t count, size_t size);

void scratch_release(struct scratch *scratch);
