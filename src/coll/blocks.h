/* A program's buffer seen as one block for each rank, whichever way the call described it. */
#pragma once

#include "coll/coll.h"
#include "datatype/buffer.h"

struct collective;

struct blocks {
    struct buffer first; /* Without `each`, block i is this one moved on by i * stride bytes. */
    int64_t stride;
    const struct buffer *each;
    int count; /* Of `each`. */
};

#define NO_BLOCKS ((struct blocks){0})

/* The base alone does not tell: different datatypes may all count from MPI_BOTTOM. */
static inline bool is_same_block(struct buffer one, struct buffer other) {
    return one.base == other.base && one.type == other.type;
}

static inline struct buffer block_at(const struct blocks *blocks, int index) {
    return blocks->each ? blocks->each[index] : buffer_moved(blocks->first, index * blocks->stride);
}

/* The same block for every rank. */
static inline struct blocks one_block(struct buffer buffer) {
    return (struct blocks){.first = buffer};
}

static inline struct blocks blocks_of_bytes(const void *base, size_t bytes_each) {
    return (struct blocks){.first = buffer_of_bytes(base, bytes_each),
                           .stride = (int64_t)bytes_each};
}

struct blocks blocks_listed(struct collective *collective, const struct coll_blocks *given,
                            int count);

/* A call's buffer, for `count` ranks. If the collective has no memory for a list of the blocks, it
 * fails and they are empty. */
static ALWAYS_INLINE struct blocks blocks_of(struct collective *collective,
                                             const struct coll_blocks *given, int count) {
    if (given->shape >= BLOCKS_VARYING) return blocks_listed(collective, given, count);
    return (struct blocks){.first = buffer_of(given->base, given->count, given->type),
                           .stride =
                               given->shape == BLOCKS_ONE ? 0 : given->count * given->type->extent};
}

/* Packed bytes in the first `count` blocks. */
size_t blocks_bytes(const struct blocks *blocks, int count);

/* The share of `total` things that comes before the part with this index, in an even split. */
static inline size_t share_before(size_t total, int parts, int index) {
    return total / (size_t)parts * (size_t)index + min_size(total % (size_t)parts, (size_t)index);
}
