#include "base/buddy.h"

#include "base/memory.h"

#include <stdlib.h>

enum { NOTHING_FREE = 64 };

static size_t leaves_for(const struct buddy *buddy, size_t bytes) {
    size_t leaves = 1;
    while (leaves * buddy->smallest < bytes) leaves *= 2;
    return leaves;
}

static void set_shortfall(struct buddy *buddy, size_t node, uint8_t shortfall) {
    buddy->shortfall[node] = shortfall;
    for (size_t half = node & -node; half < buddy->root; half *= 2) {
        node = (node - half) | 2 * half;
        uint8_t left = buddy->shortfall[node - half], right = buddy->shortfall[node + half];
        buddy->shortfall[node] = left || right ? (uint8_t)(min_size(left, right) + 1) : 0;
    }
}

static bool has_room(const struct buddy *buddy, size_t node, size_t leaves) {
    return buddy->shortfall[node] <= __builtin_ctzl(node) - __builtin_ctzl(leaves);
}

bool buddy_take(struct buddy *buddy, size_t bytes, size_t *offset) {
    if (bytes > buddy->bytes) return false;
    size_t all = buddy->bytes / buddy->smallest, leaves = leaves_for(buddy, bytes);
    if (!buddy->shortfall) {
        if (!(buddy->shortfall = allocate(all, 2, "shared memory's books"))) return false;
        buddy->root = 1;
    }
    for (; !has_room(buddy, buddy->root, leaves); buddy->root *= 2) {
        if (buddy->root == all) return false;
        buddy->shortfall[2 * buddy->root] = buddy->shortfall[buddy->root] != 0;
    }
    size_t node = buddy->root;
    for (size_t half = node / 2; half >= leaves; half /= 2)
        node = has_room(buddy, node - half, leaves) ? node - half : node + half;
    set_shortfall(buddy, node, NOTHING_FREE);
    *offset = (node - leaves) / 2 * buddy->smallest;
    return true;
}

void buddy_return(struct buddy *buddy, size_t offset, size_t bytes) {
    set_shortfall(buddy, 2 * (offset / buddy->smallest) + leaves_for(buddy, bytes), 0);
}

void buddy_clear(struct buddy *buddy) {
    free(buddy->shortfall);
    buddy->shortfall = NULL;
}
