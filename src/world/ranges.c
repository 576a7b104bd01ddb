#include "world/ranges.h"

#include "base/error.h"

#include <search.h>
#include <stdlib.h>

/* Ranges that overlap are equal. */
static int compare(const void *left, const void *right) {
    const struct range *a = left, *b = right;
    if (a->start < b->start) return b->start - a->start >= a->bytes ? -1 : 0;
    return a->start - b->start >= b->bytes;
}

struct range *ranges_find(const struct range_set *set, uintptr_t start, size_t bytes) {
    struct range **node = tfind(&(struct range){start, bytes}, &set->root, compare);
    return node ? *node : NULL;
}

int ranges_add(struct range_set *set, struct range *range) {
    if (tsearch(range, &set->root, compare)) return SL_SUCCESS;
    return FAIL(SL_ERR_NO_MEM, "out of memory for the record of an address range");
}

void ranges_remove(struct range_set *set, struct range *range) {
    tdelete(range, &set->root, compare);
}

void ranges_free(struct range_set *set) {
    tdestroy(set->root, free);
    set->root = NULL;
}
