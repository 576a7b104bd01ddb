#include "p2p/retired.h"

#include "base/hash.h"
#include "p2p/arrival.h"

enum { BLOCK_BITS = 12, IDS_PER_BLOCK = 64 };

/* A cache of bitmaps, since a process mints its ids close together. */
static struct id_block { uint64_t number, ids; } blocks[1 << BLOCK_BITS];

static struct id_block *block_for(uint64_t id) {
    return &blocks[hash_bits(id / IDS_PER_BLOCK, BLOCK_BITS)];
}

void context_retire(const struct context *context) {
    uint64_t id = context->id;
    struct id_block *block = block_for(id);
    if (block->number != id / IDS_PER_BLOCK) *block = (struct id_block){id / IDS_PER_BLOCK, 0};
    block->ids |= (uint64_t)1 << id % IDS_PER_BLOCK;
    arrivals_drop(context->p2p, id);
}

bool context_is_retired(uint64_t id) {
    const struct id_block *block = block_for(id);
    return block->number == id / IDS_PER_BLOCK && block->ids >> id % IDS_PER_BLOCK & 1;
}
