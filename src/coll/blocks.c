#include "coll/blocks.h"

#include "coll/collective.h"

struct blocks blocks_of_counts(struct collective *collective, int count, const void *base,
                               const int64_t *counts, const int64_t *displacements,
                               struct datatype *type) {
    struct buffer *each = collective_memory(collective, (size_t)count * sizeof *each);
    if (!each) return NO_BLOCKS;
    int64_t next = 0;
    for (int index = 0; index < count; index++) {
        int64_t displacement = displacements ? displacements[index] : next;
        each[index] =
            buffer_moved(buffer_of(base, counts[index], type), displacement * type->extent);
        next += counts[index];
    }
    return (struct blocks){.each = each, .count = count};
}

struct blocks blocks_of_types(struct collective *collective, int count, const void *base,
                              const int64_t *counts, const int64_t *displacements,
                              struct datatype *const *types) {
    struct buffer *each = collective_memory(collective, (size_t)count * sizeof *each);
    if (!each) return NO_BLOCKS;
    /* Programs give MPI_DATATYPE_NULL with a count of 0. */
    for (int index = 0; index < count; index++)
        each[index] = counts[index] ? buffer_moved(buffer_of(base, counts[index], types[index]),
                                                   displacements[index])
                                    : buffer_of_bytes(NULL, 0);
    return (struct blocks){.each = each, .count = count};
}

size_t blocks_bytes(const struct blocks *blocks, int count) {
    if (!blocks->each) return blocks->first.bytes * (size_t)count;
    size_t bytes = 0;
    for (int index = 0; index < count; index++) bytes += blocks->each[index].bytes;
    return bytes;
}
