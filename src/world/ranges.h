/* A set of address ranges that do not overlap, searched in logarithmic time. */
#pragma once

#include "base/compiler.h"

/* The first member of whatever the caller keeps in the set. Never empty. */
struct range {
    uintptr_t start;
    size_t bytes;
};

/* Empty when zeroed. */
struct range_set {
    void *root;
};

/* Some range that overlaps this one, or NULL. */
struct range *ranges_find(const struct range_set *set, uintptr_t start, size_t bytes);

/* The range must overlap none in the set. Fails with SL_ERR_NO_MEM. */
int ranges_add(struct range_set *set, struct range *range);
void ranges_remove(struct range_set *set, struct range *range);

/* Calls free() on every range. */
void ranges_free(struct range_set *set);
