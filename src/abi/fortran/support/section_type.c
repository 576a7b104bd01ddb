/* The datatype of a message that lies in a strided section. */
#include "abi/fortran/support/section.h"
#include "base/memory.h"
#include "datatype/construct.h"
#include "datatype/contents.h"

#include <stdlib.h>

/* The first `bytes` of the packed form, which lie within the innermost `loops`: some whole turns of
 * the last of those, and then part of one. */
static int nest_loops(const struct section_shape *shape, int loops, int64_t bytes,
                      struct datatype **made) {
    if (!loops) return type_contiguous(bytes, DATATYPE(BYTE), made, true);
    int64_t turn_bytes = shape->run, stride = shape->loops[loops - 1].stride;
    for (int i = 0; i < loops - 1; i++) turn_bytes *= shape->loops[i].count;
    int64_t turns = bytes / turn_bytes, left = bytes % turn_bytes;
    struct datatype *turn = NULL, *parts[2] = {NULL, NULL};
    int error = loops > 1 ? nest_loops(shape, loops - 1, turn_bytes, &turn) : SL_SUCCESS;
    if (!error)
        error = type_create_vector(SL_COMBINER_HVECTOR, turns, turn ? 1 : shape->run, stride,
                                   turn ? turn : DATATYPE(BYTE), left ? parts : made, true);
    if (!error && left) error = nest_loops(shape, loops - 1, left, &parts[1]);
    if (!error && left)
        error = type_create_list(SL_COMBINER_STRUCT, 2, (int64_t[]){1, 1},
                                 (int64_t[]){0, turns * stride}, parts, made, true);
    if (turn) object_release(&turn->object);
    for (int i = 0; i < 2 && parts[i]; i++) object_release(&parts[i]->object);
    return error;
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
                       struct datatype **made) {
    struct pieces pieces = {0};
    cut_blocks(shape, type, bytes, &pieces);
    pieces.lengths =
        allocate((size_t)pieces.count * 2, sizeof(int64_t), "an array section's blocks");
    if (!pieces.lengths) return SL_ERR_NO_MEM;
    pieces.displacements = pieces.lengths + pieces.count;
    cut_blocks(shape, type, bytes, &pieces);
    int error =
        type_create_list(SL_COMBINER_HINDEXED, pieces.count, pieces.lengths, pieces.displacements,
                         &(struct datatype *){DATATYPE(BYTE)}, made, true);
    free(pieces.lengths);
    return error;
}

/* Accumulating needs the message's own signature, and converting for a file its very type. */
static int stand_in_for(int64_t count, struct datatype *type, struct datatype **made) {
    struct datatype *placed = *made;
    struct contents *contents = contents_create(SL_COMBINER_CONTIGUOUS, true, 1, &type, 1);
    contents_add(contents, &count, 1, true);
    if (contents) contents->stands_in = true;
    *made = NULL;
    int error = datatype_create(shape_of(placed, 1), contents, made);
    object_release(&placed->object);
    return error;
}

int section_datatype(const struct section_shape *shape, int64_t count, struct datatype *type,
                     struct datatype **made) {
    int64_t bytes = count * type->size;
    int error = type->dense && !type->true_lb ? nest_loops(shape, shape->loop_count, bytes, made)
                                              : list_pieces(shape, type, (size_t)bytes, made);
    if (!error) error = stand_in_for(count, type, made);
    return error ? error : type_commit(*made);
}
