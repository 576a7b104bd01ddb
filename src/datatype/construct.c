/* The constructors that repeat or list other types. Those for arrays are in array.c. */
#include "datatype/construct.h"

#include "base/error.h"
#include "datatype/contents.h"

#include <inttypes.h>

static int check_lengths(const int64_t *lengths, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        if (lengths[i] < 0)
            return FAIL(SL_ERR_ARG,
                        "the length of block %" PRId64 " is %" PRId64 ", but must be at least 0", i,
                        lengths[i]);
    return SL_SUCCESS;
}

int type_contiguous(int64_t count, struct datatype *old, struct datatype **type, bool large) {
    struct contents *contents = contents_create(SL_COMBINER_CONTIGUOUS, large, 1, &old, 1);
    contents_add(contents, &count, 1, large);
    return datatype_create(shape_of(old, count), contents, type);
}

int type_create_vector(int combiner, int64_t count, int64_t length, int64_t stride,
                       struct datatype *old, struct datatype **type, bool large) {
    int error = check_lengths(&length, 1);
    if (error) return error;
    bool in_bytes = combiner == SL_COMBINER_HVECTOR;
    struct contents *contents = contents_create(combiner, large, 3, &old, 1);
    contents_add(contents, (int64_t[]){count, length}, 2, large);
    contents_add(contents, &stride, 1, large || in_bytes);
    struct shape shape = shape_of(old, length);
    if (!in_bytes && count > 1) stride = shape_multiply(&shape, stride, old->extent);
    shape_repeat(&shape, count, stride);
    return datatype_create(shape, contents, type);
}

int type_create_list(int combiner, int64_t count, const int64_t *lengths,
                     const int64_t *displacements, struct datatype *const *members,
                     struct datatype **type, bool large) {
    bool one_length =
        combiner == SL_COMBINER_INDEXED_BLOCK || combiner == SL_COMBINER_HINDEXED_BLOCK;
    bool one_member = combiner != SL_COMBINER_STRUCT;
    bool in_bytes = combiner != SL_COMBINER_INDEXED && combiner != SL_COMBINER_INDEXED_BLOCK;
    size_t blocks = (size_t)count, length_count = one_length ? 1 : blocks;
    int error = check_lengths(lengths, (int64_t)length_count);
    if (error) return error;

    struct contents *contents = contents_create(combiner, large, 1 + length_count + blocks, members,
                                                one_member ? 1 : blocks);
    contents_add(contents, &count, 1, large);
    contents_add(contents, lengths, length_count, large);
    contents_add(contents, displacements, blocks, large || in_bytes);

    struct shape_list list = {0};
    for (size_t i = 0; i < blocks; i++) {
        const struct datatype *member = members[one_member ? 0 : i];
        struct shape block = shape_of(member, lengths[one_length ? 0 : i]);
        int64_t place = shape_multiply(&block, displacements[i], in_bytes ? 1 : member->extent);
        shape_list_add(&list, block, place);
    }
    return datatype_create(shape_list_finish(&list), contents, type);
}

int type_create_resized(struct datatype *old, int64_t lb, int64_t extent, struct datatype **type,
                        bool large) {
    struct contents *contents = contents_create(SL_COMBINER_RESIZED, large, 2, &old, 1);
    contents_add(contents, (int64_t[]){lb, extent}, 2, true);
    struct shape shape = shape_of(old, 1);
    shape_resize(&shape, lb, extent);
    return datatype_create(shape, contents, type);
}

int type_dup(struct datatype *old, struct datatype **type) {
    struct contents *contents = contents_create(SL_COMBINER_DUP, false, 0, &old, 1);
    int error = datatype_create(shape_of(old, 1), contents, type);
    if (!error) (*type)->committed = old->committed;
    return error;
}
