/* Rebuilds a datatype from elements of the sizes that they have in a file. Displacements that the
 * program gave in elements scale with them, and those that it gave in bytes stay. */
#include "base/error.h"
#include "base/memory.h"
#include "datatype/construct.h"
#include "datatype/contents.h"
#include "datatype/signature.h"
#include "io/representation.h"

#include <stdlib.h>

/* An unaligned basic element of the stored size. */
static int store_basic(const struct representation *representation, struct datatype *basic,
                       struct datatype **stored) {
    int64_t bytes = basic->basic->external_size;
    if (representation->trampolines &&
        (representation->trampolines->extent(representation, basic, &bytes) || bytes < 1))
        return FAIL(
            SL_ERR_CONVERSION,
            "the extent function of the representation \"%s\" gave no extent above 0 for %s",
            representation->name, datatype_name(basic->basic));
    int error = datatype_create_of_basic(shape_of(DATATYPE(BYTE), bytes), NULL, NULL, stored);
    if (error) return error;
    (*stored)->basic = *stored;
    (*stored)->elements = 1;
    return SL_SUCCESS;
}

static int rebuild_darray(const struct contents *contents, struct datatype *old,
                          struct datatype **type) {
    const int64_t *arguments = contents->arguments;
    size_t dimensions = (size_t)arguments[2], count = 3 * dimensions + 1;
    int *ints = allocate(count, sizeof *ints, "a datatype's arguments");
    if (!ints) return SL_ERR_NO_MEM;
    for (size_t i = 0; i < count; i++) ints[i] = (int)arguments[3 + dimensions + i];
    int error = type_create_darray((int)arguments[0], (int)arguments[1], (int)dimensions,
                                   arguments + 3, ints, ints + dimensions, ints + 2 * dimensions,
                                   ints[count - 1], old, type, true, contents->default_argument);
    free(ints);
    return error;
}

static int rebuild(const struct contents *contents, struct datatype **members,
                   struct datatype **type) {
    int combiner = contents->combiner;
    if (combiner == SL_COMBINER_DUP) return type_dup(*members, type);
    int64_t count = contents->arguments[0];
    const int64_t *rest = contents->arguments + 1;
    switch (combiner) {
    case SL_COMBINER_CONTIGUOUS: return type_contiguous(count, *members, type, true);
    case SL_COMBINER_VECTOR:
    case SL_COMBINER_HVECTOR:
        return type_create_vector(combiner, count, rest[0], rest[1], *members, type, true);
    case SL_COMBINER_INDEXED_BLOCK:
    case SL_COMBINER_HINDEXED_BLOCK:
        return type_create_list(combiner, count, rest, rest + 1, members, type, true);
    case SL_COMBINER_INDEXED:
    case SL_COMBINER_HINDEXED:
    case SL_COMBINER_STRUCT:
        return type_create_list(combiner, count, rest, rest + count, members, type, true);
    case SL_COMBINER_SUBARRAY:
        return type_create_subarray((int)count, rest, rest + count, rest + 2 * count,
                                    (int)rest[3 * count], *members, type, true);
    case SL_COMBINER_DARRAY: return rebuild_darray(contents, *members, type);
    default: return type_create_resized(*members, contents->arguments[0], rest[0], type, true);
    }
}

/* For a derived type, or a pair, whose members are stored side by side. */
static int store_composite(const struct representation *representation, struct datatype *type,
                           struct datatype **stored) {
    const struct contents *contents = type->contents;
    size_t count = contents ? contents->type_count : 2;
    struct datatype **members = allocate(count, sizeof(struct datatype *), "a datatype's members");
    if (!members) return SL_ERR_NO_MEM;
    int error = SL_SUCCESS;
    for (size_t i = 0; !error && i < count; i++)
        error = representation_of_type(
            representation, contents ? contents->types[i] : signature_member(type, i).type,
            &members[i]);
    if (!error)
        error = contents
                    ? rebuild(contents, members, stored)
                    : type_create_list(SL_COMBINER_STRUCT, 2, (int64_t[]){1, 1},
                                       (int64_t[]){0, members[0]->size}, members, stored, true);
    for (size_t i = 0; i < count && members[i]; i++) object_release(&members[i]->object);
    free(members);
    return error;
}

int representation_of_type(const struct representation *representation, struct datatype *type,
                           struct datatype **stored) {
    bool is_marker = type->permanent && !type->size;
    if (!representation_converts(representation) || is_marker) {
        object_retain(&type->object);
        *stored = type;
        return SL_SUCCESS;
    }
    if (type->permanent && type->family != FAMILY_PAIR)
        return store_basic(representation, type, stored);
    return store_composite(representation, type, stored);
}
