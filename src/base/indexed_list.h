/* Items in the order in which they were added. Removing any, and finding one by its number, take
 * logarithmic time. An item is a `size_t` inside the caller's struct, where its place is kept. */
#pragma once

#include "base/compiler.h"

/* Empty when zeroed. */
struct indexed_list {
    size_t count, used, capacity;
    struct indexed_slot *slots;
};

/* False when out of memory. */
bool indexed_list_append(struct indexed_list *list, size_t *item);
void indexed_list_remove(struct indexed_list *list, const size_t *item);

/* The number is below `count`. */
size_t *indexed_list_at(const struct indexed_list *list, size_t number);

/* Does not touch the items. */
void indexed_list_clear(struct indexed_list *list);
