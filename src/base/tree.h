/* A search tree of structures that each begin with a uint64_t key. An empty one is NULL. */
#pragma once

#include "base/compiler.h"

#include <search.h>

static inline int tree_compare(const void *first, const void *second) {
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

static inline void *tree_find(void *const *tree, uint64_t key) {
    void **found = tfind(&key, tree, tree_compare);
    return found ? *found : NULL;
}
