/* Hands out this rank's arena by the buddy system. The books are kept in private memory. */
#include "base/memory.h"
#include "transport/shm/layout.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { SMALLEST = 2 * CACHE_LINE, LEAVES = SEGMENT_ARENA_BYTES / SMALLEST };

static struct {
    segment_offset start;
    /* A binary tree in an array, from 1. Each entry says by how many halvings the largest free
     * block beneath it falls short of the whole, so zeroes mean that all is free. */
    uint8_t *shortfall;
} arena;

enum { NOTHING_FREE = 64 };

/* From this size on, the pages of a freed block go back to the kernel. */
enum { GIVEN_BACK = 64 << 10 };

void arena_open(segment_offset start) {
    arena.start = start;
}

void arena_close(void) {
    free(arena.shortfall);
    arena.shortfall = NULL;
}

static int depth_for(size_t bytes) {
    int depth = 0;
    while ((size_t)SEGMENT_ARENA_BYTES >> (depth + 1) >= max_size(bytes, SMALLEST)) depth++;
    return depth;
}

static void set_shortfall(size_t node, uint8_t shortfall) {
    arena.shortfall[node] = shortfall;
    while (node /= 2) {
        uint8_t left = arena.shortfall[2 * node], right = arena.shortfall[2 * node + 1];
        arena.shortfall[node] = left || right ? (uint8_t)(min_size(left, right) + 1) : 0;
    }
}

segment_offset segment_allocate(size_t bytes) {
    if (!arena.shortfall)
        arena.shortfall = allocate(2 * (size_t)LEAVES, 1, "the shared arena's books");
    int depth = depth_for(bytes);
    if (!arena.shortfall || bytes > SEGMENT_ARENA_BYTES || arena.shortfall[1] > depth) return 0;
    size_t node = 1;
    for (int below = depth - 1; below >= 0; below--)
        node = 2 * node + (arena.shortfall[2 * node] > below);
    set_shortfall(node, NOTHING_FREE);
    size_t offset = (node - ((size_t)1 << depth)) * (SEGMENT_ARENA_BYTES >> depth);
    return arena.start + offset;
}

/* Free memory is kept zeroed. */
void segment_free(segment_offset offset, size_t bytes) {
    if (bytes < GIVEN_BACK || madvise(segment_at(offset), bytes, MADV_REMOVE))
        memset(segment_at(offset), 0, bytes);
    int depth = depth_for(bytes);
    set_shortfall(((size_t)1 << depth) + (offset - arena.start) / (SEGMENT_ARENA_BYTES >> depth),
                  0);
}
