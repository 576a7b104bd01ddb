/* Items in the order in which they were added. Removing any, and finding one by its number, take
 * logarithmic time. An item is a `size_t` inside the caller's struct, where its place is kept. */
#pragma once

#include "base/compiler.h"

/* Empty when zeroed. */
struct sequence {
    size_t count, used, capacity;
    struct sequence_slot *slots;
};

/* False when out of memory. */
bool sequence_append(struct sequence *sequence, size_t *item);
void sequence_remove(struct sequence *sequence, const size_t *item);

/* The number is below `count`. */
size_t *sequence_at(const struct sequence *sequence, size_t number);

/* Does not touch the items. */
void sequence_clear(struct sequence *sequence);
