/* The datatype of a message that lies in a strided section. */
#include "abi/fortran/support/section.h"
#include "datatype/construct.h"
#include "datatype/contents.h"

/* The first `bytes` of the packed form, which lie within the innermost `loops`: some whole turns of
 * the last of those, and then part of one. */
static struct shape nest_loops(const struct section_shape *section, int loops, int64_t bytes) {
    if (!loops) return shape_of(DATATYPE(BYTE), bytes);
    int64_t turn_bytes = section->run, stride = section->loops[loops - 1].stride;
    for (int i = 0; i < loops - 1; i++) turn_bytes *= section->loops[i].count;
    int64_t turns = bytes / turn_bytes, left = bytes % turn_bytes;
    struct shape whole = nest_loops(section, loops - 1, turn_bytes);
    shape_repeat(&whole, turns, stride);
    if (!left) return whole;
    struct shape_list list = {0};
    shape_list_add(&list, whole, 0);
    shape_list_add(&list, nest_loops(section, loops - 1, left), turns * stride);
    return shape_list_finish(&list);
}

/* The message's blocks, cut wherever a run ends. */
static struct shape cut_blocks(const struct section_shape *section, const struct datatype *type,
                               size_t bytes) {
    struct shape_list list = {0};
    struct block block;
    for (size_t done = 0; done < bytes && datatype_blocks(type, &done, bytes, &block, 1);) {
        int64_t end = block.displacement + (int64_t)block.bytes;
        for (int64_t at = block.displacement, length; at < end; at += length) {
            length = section->run - at % section->run;
            if (length > end - at) length = end - at;
            shape_list_add(&list, shape_of(DATATYPE(BYTE), length),
                           section_displacement(section, at));
        }
    }
    return shape_list_finish(&list);
}

int section_datatype(const struct section_shape *shape, int64_t count, struct datatype *type,
                     struct datatype **made) {
    int64_t bytes = count * type->size;
    struct shape placed = type->dense && !type->true_lb
                              ? nest_loops(shape, shape->loop_count, bytes)
                              : cut_blocks(shape, type, (size_t)bytes);
    /* Accumulating needs the message's own signature, and converting for a file its very type. */
    struct contents *contents = contents_create(SL_COMBINER_CONTIGUOUS, true, 1, &type, 1);
    contents_add(contents, &count, 1, true);
    if (contents) contents->stands_in = true;
    int error = datatype_create(placed, contents, made);
    return error ? error : type_commit(*made);
}
