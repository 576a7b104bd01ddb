/* Rebuilds a datatype from elements of the sizes that they have in a file. Displacements that the
 * program gave in elements scale with them, and those that it gave in bytes stay. */
#include "base/bytes.h"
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

static int keep(struct datatype *type, struct datatype **stored) {
    object_retain(&(*stored = type)->object);
    return SL_SUCCESS;
}

/* A pair's members are stored side by side. */
static int store(const struct representation *representation, struct datatype *type,
                 struct datatype **members, struct datatype **stored) {
    if (type->permanent && !type->size) return keep(type, stored); /* A marker. */
    if (!type->permanent) return rebuild(type->contents, members, stored);
    if (type->family != FAMILY_PAIR) return store_basic(representation, type, stored);
    return type_create_list(SL_COMBINER_STRUCT, 2, (int64_t[]){1, 1},
                            (int64_t[]){0, members[0]->size}, members, stored, true);
}

/* Members come first. Types may be nested too deeply for recursion. */
int representation_of_type(const struct representation *representation, struct datatype *type,
                           struct datatype **stored) {
    if (!representation_converts(representation)) return keep(type, stored);
    struct level {
        struct datatype *type;
        size_t members;
    } * level;
    struct bytes levels = {0}, made = {0};
    bytes_append(&levels, &(struct level){type, 0}, sizeof *level);
    int error = SL_SUCCESS;
    struct datatype *last = NULL;
    while (levels.length) {
        level = (struct level *)(levels.data + levels.length) - 1;
        type = level->type;
        size_t count = type->permanent ? signature_length(type) : type->contents->type_count;
        if (!error && level->members < count) {
            size_t index = level->members++;
            type =
                type->permanent ? signature_member(type, index).type : type->contents->types[index];
            bytes_append(&levels, &(struct level){type, 0}, sizeof *level);
            continue;
        }
        made.length -= level->members * sizeof type;
        struct datatype **members = (struct datatype **)bytes_reserve(&made, sizeof type);
        if (!error) error = store(representation, type, members, &last);
        if (error) last = NULL;
        for (size_t i = 0; i < level->members; i++)
            if (members[i]) object_release(&members[i]->object);
        bytes_append(&made, &last, sizeof type);
        levels.length -= sizeof *level;
    }
    bytes_free(&levels);
    bytes_free(&made);
    if (!error) *stored = last;
    return error;
}
