#include "abi/scratch.h"

#include "base/memory.h"

#include <stdlib.h>

struct scratch_block {
    struct scratch_block *next;
    int64_t words[];
};

void *scratch_take(struct scratch *scratch, int64_t count, size_t size) {
    size_t elements = count > 0 ? (size_t)count : 0;
    size_t words = elements * (round_up(size, sizeof(int64_t)) / sizeof(int64_t));
    if (words <= COUNT_OF(scratch->words) - scratch->used) {
        scratch->used += words;
        return scratch->words + scratch->used - words;
    }
    struct scratch_block *block = allocate(words + 1, sizeof(int64_t), "a call's arrays");
    if (!block) return NULL;
    block->next = scratch->blocks;
    scratch->blocks = block;
    return block->words;
}

void scratch_release(struct scratch *scratch) {
    while (scratch->blocks) {
        struct scratch_block *block = scratch->blocks;
        scratch->blocks = block->next;
        free(block);
    }
}
