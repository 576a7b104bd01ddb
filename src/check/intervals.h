/* Finding ranges of bytes that overlap. */
#pragma once

#include "base/bytes.h"
#include "datatype/datatype.h"

struct interval {
    int64_t begin, end;
};

/* Appends a copy of `item`, which starts with an interval, for each block of an array at `base`.
 * It stops when the list has `most` items. */
void intervals_list(struct bytes *list, void *item, size_t item_bytes, size_t most, int64_t base,
                    int64_t count, const struct datatype *type);

/* Sorts such a list, and finds two items that overlap and `clash`, which may be NULL for any. */
bool intervals_clash(struct bytes *list, size_t item_bytes,
                     bool (*clash)(const void *, const void *), const void *found[2]);

/* An interval tree, as a treap. An empty one is NULL. */
struct interval_node {
    struct interval interval;
    int64_t reach; /* The greatest end in the subtree. */
    struct interval_node *children[2];
};

void interval_insert(struct interval_node **tree, struct interval_node *node);
void interval_remove(struct interval_node **tree, const struct interval_node *node);

/* Gives up to `room` nodes that overlap, and returns how many. */
size_t intervals_find(struct interval_node *tree, struct interval wanted,
                      struct interval_node **found, size_t room);
