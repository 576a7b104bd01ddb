#include "base/buddy.h"

#include "base/memory.h"

#include <stdlib.h>

enum { NOTHING_FREE = 64 };

static int depth_for(const struct buddy *buddy, size_t bytes) {
    int depth = 0;
    while (buddy->bytes >> (depth + 1) >= max_size(bytes, buddy->smallest)) depth++;
    return depth;
}

static void set_shortfall(struct buddy *buddy, size_t node, uint8_t shortfall) {
    buddy->shortfall[node] = shortfall;
    while (node /= 2) {
        uint8_t left = buddy->shortfall[2 * node], right = buddy->shortfall[2 * node + 1];
        buddy->shortfall[node] = left || right ? (uint8_t)(min_size(left, right) + 1) : 0;
    }
}

bool buddy_take(struct buddy *buddy, size_t bytes, size_t *offset) {
    if (bytes > buddy->bytes) return false;
    if (!buddy->shortfall)
        buddy->shortfall = allocate(buddy->bytes / buddy->smallest, 2, "shared memory's books");
    int depth = depth_for(buddy, bytes);
    if (!buddy->shortfall || buddy->shortfall[1] > depth) return false;
    size_t node = 1;
    for (int below = depth - 1; below >= 0; below--)
        node = 2 * node + (buddy->shortfall[2 * node] > below);
    set_shortfall(buddy, node, NOTHING_FREE);
    *offset = (node - ((size_t)1 << depth)) * (buddy->bytes >> depth);
    return true;
}

void buddy_return(struct buddy *buddy, size_t offset, size_t bytes) {
    int depth = depth_for(buddy, bytes);
    set_shortfall(buddy, ((size_t)1 << depth) + offset / (buddy->bytes >> depth), 0);
}

void buddy_clear(struct buddy *buddy) {
    free(buddy->shortfall);
    buddy->shortfall = NULL;
}
