#include "coll/blocks.h"

#include "coll/collective.h"

struct blocks blocks_listed(struct collective *collective, const struct coll_blocks *given,
                            int count) {
    struct buffer *each = collective_memory(collective, (size_t)count * sizeof *each);
    if (!each) return NO_BLOCKS;
    bool typed = given->shape == BLOCKS_TYPED;
    for (int index = 0; index < count; index++) {
        struct datatype *type = typed ? given->types[index] : given->type;
        int64_t offset = given->displacements[index] * (typed ? 1 : type->extent);
        /* Programs give MPI_DATATYPE_NULL with a count of 0. */
        each[index] = typed && !given->counts[index]
                          ? buffer_of_bytes(NULL, 0)
                          : buffer_located(buffer_moved(
                                buffer_shaped(given->base, given->counts[index], type), offset));
    }
    return (struct blocks){.each = each, .count = count};
}

size_t blocks_bytes(const struct blocks *blocks, int count) {
    if (!blocks->each) return blocks->first.bytes * (size_t)count;
    size_t bytes = 0;
    for (int index = 0; index < count; index++) bytes += blocks->each[index].bytes;
    return bytes;
}
