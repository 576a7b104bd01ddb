#include "check/intervals.h"

#include "base/hash.h"

#include <stdlib.h>

/* Harmless accesses to one place can be many, and must not take quadratic time. */
enum { MOST_NEIGHBOURS = 64 };

void intervals_list(struct bytes *list, void *item, size_t item_bytes, size_t most, int64_t base,
                    int64_t count, const struct datatype *type) {
    size_t offset = 0, end = (size_t)(count * type->size);
    struct block block;
    while (offset < end && list->length < most * item_bytes &&
           datatype_blocks(type, &offset, end, &block, 1)) {
        int64_t begin = base + block.displacement;
        *(struct interval *)item = (struct interval){begin, begin + (int64_t)block.bytes};
        bytes_append(list, item, item_bytes);
    }
}

static int by_begin(const void *first, const void *second) {
    const struct interval *a = first, *b = second;
    return (a->begin > b->begin) - (a->begin < b->begin);
}

bool intervals_clash(struct bytes *list, size_t item_bytes,
                     bool (*clash)(const void *, const void *), const void *found[2]) {
    size_t count = list->length / item_bytes;
    if (count) qsort(list->data, count, item_bytes, by_begin);
    for (size_t i = 0; i < count; i++) {
        const struct interval *first = found[0] = list->data + i * item_bytes;
        for (size_t j = i + 1; j < min_size(count, i + MOST_NEIGHBOURS); j++) {
            const struct interval *second = found[1] = list->data + j * item_bytes;
            if (second->begin >= first->end) break;
            if (!clash || clash(first, second)) return true;
        }
    }
    return false;
}

static uint64_t priority(const struct interval_node *node) {
    uint64_t hash = hash_bits((uintptr_t)node, 64);
    return hash_bits(hash ^ hash >> 32, 64);
}

static bool is_after(const struct interval_node *node, const struct interval_node *other) {
    int order = by_begin(node, other);
    return order ? order > 0 : (uintptr_t)node > (uintptr_t)other;
}

static struct interval_node *measured(struct interval_node *node) {
    node->reach = node->interval.end;
    for (int side = 0; side < 2; side++)
        if (node->children[side] && node->children[side]->reach > node->reach)
            node->reach = node->children[side]->reach;
    return node;
}

/* Puts a child in its parent's place. */
static void rotate(struct interval_node **tree, int side) {
    struct interval_node *parent = *tree, *child = parent->children[side];
    parent->children[side] = child->children[!side];
    child->children[!side] = measured(parent);
    *tree = child;
}

void interval_insert(struct interval_node **tree, struct interval_node *node) {
    if (*tree) {
        int side = is_after(node, *tree);
        interval_insert(&(*tree)->children[side], node);
        if (priority((*tree)->children[side]) > priority(*tree)) rotate(tree, side);
    } else {
        node->children[0] = node->children[1] = NULL;
        *tree = node;
    }
    measured(*tree);
}

void interval_remove(struct interval_node **tree, const struct interval_node *node) {
    struct interval_node *left = (*tree)->children[0], *right = (*tree)->children[1];
    if (*tree == node && (!left || !right)) {
        *tree = left ? left : right;
        return;
    }
    if (*tree == node) rotate(tree, priority(right) > priority(left));
    interval_remove(&(*tree)->children[is_after(node, *tree)], node);
    measured(*tree);
}

size_t intervals_find(struct interval_node *tree, struct interval wanted,
                      struct interval_node **found, size_t room) {
    if (!tree || !room || tree->reach <= wanted.begin) return 0;
    size_t count = intervals_find(tree->children[0], wanted, found, room);
    if (count == room || tree->interval.begin >= wanted.end) return count;
    if (tree->interval.end > wanted.begin) found[count++] = tree;
    return count + intervals_find(tree->children[1], wanted, found + count, room - count);
}
