/* The datatype of a message that lies in a strided section. */
#include "abi/fortran/support/section.h"
#include "base/memory.h"
#include "datatype/construct.h"
#include "datatype/recipe.h"

#include <stdlib.h>

/* The type in which to count: the message's own predefined one, unless there are several, or its
 * elements have gaps or straddle the section's. */
static struct datatype *unit_of(const struct section_shape *shape, const struct datatype *type) {
    struct datatype *basic = type->basic;
    return basic && basic->dense && shape->run % basic->size == 0 ? basic : DATATYPE(BYTE);
}

/* For a message that fills the section, as most do. */
static int nest_loops(const struct section_shape *shape, struct datatype *unit,
                      struct datatype **made) {
    struct datatype *inner = unit;
    int64_t length = shape->run / unit->size;
    for (int i = 0; i < shape->loop_count; i++, length = 1) {
        struct datatype *outer;
        int error = type_create_hvector(shape->loops[i].count, length, shape->loops[i].stride,
                                        inner, &outer, true);
        if (inner != unit) object_release(&inner->object);
        if (error) return error;
        inner = outer;
    }
    *made = inner;
    return SL_SUCCESS;
}

/* The message's blocks, cut wherever a run ends. */
struct pieces {
    int64_t count, *lengths, *displacements; /* The arrays are NULL while counting. */
};

static void cut_blocks(const struct section_shape *shape, const struct datatype *type, size_t bytes,
                       struct pieces *pieces) {
    struct block block;
    pieces->count = 0;
    for (size_t done = 0; done < bytes && datatype_blocks(type, &done, bytes, &block, 1);) {
        int64_t end = block.displacement + (int64_t)block.bytes;
        for (int64_t at = block.displacement, length; at < end; at += length, pieces->count++) {
            length = shape->run - at % shape->run;
            if (length > end - at) length = end - at;
            if (!pieces->lengths) continue;
            pieces->lengths[pieces->count] = length;
            pieces->displacements[pieces->count] = section_displacement(shape, at);
        }
    }
}

static int list_pieces(const struct section_shape *shape, const struct datatype *type, size_t bytes,
                       struct datatype *unit, struct datatype **made) {
    struct pieces pieces = {0};
    cut_blocks(shape, type, bytes, &pieces);
    pieces.lengths =
        allocate((size_t)pieces.count * 2, sizeof(int64_t), "an array section's blocks");
    if (!pieces.lengths) return SL_ERR_NO_MEM;
    pieces.displacements = pieces.lengths + pieces.count;
    cut_blocks(shape, type, bytes, &pieces);
    for (int64_t i = 0; i < pieces.count; i++)
        if (pieces.lengths[i] % unit->size) unit = DATATYPE(BYTE);
    for (int64_t i = 0; i < pieces.count; i++) pieces.lengths[i] /= unit->size;
    int error =
        type_create_hindexed(pieces.count, pieces.lengths, pieces.displacements, unit, made, true);
    free(pieces.lengths);
    return error;
}

/* Accumulating and portable files need the message's signature, which counting in bytes loses. */
static int restore_signature(int64_t count, struct datatype *type, struct datatype **made) {
    struct datatype *of_bytes = *made;
    struct recipe *recipe = recipe_create(SL_COMBINER_CONTIGUOUS, true, 1, &type, 1);
    recipe_add(recipe, &count, 1, true);
    *made = NULL;
    int error = datatype_create(shape_of(of_bytes, 1), recipe, made);
    object_release(&of_bytes->object);
    return error;
}

int section_datatype(const struct section_shape *shape, int64_t count, struct datatype *type,
                     struct datatype **made) {
    struct datatype *unit = unit_of(shape, type);
    int64_t bytes = count * type->size;
    int error = type->dense && bytes == shape->bytes
                    ? nest_loops(shape, unit, made)
                    : list_pieces(shape, type, (size_t)bytes, unit, made);
    if (!error && (*made)->basic != type->basic) error = restore_signature(count, type, made);
    return error ? error : type_commit(*made);
}
