/* Checks the program's packing calls and keeps their position. */
#include "datatype/pack.h"

#include "base/error.h"
#include "datatype/external.h"

#include <inttypes.h>
#include <string.h>

static int total_bytes(int64_t count, int64_t each, int64_t *bytes) {
    if (count >= 0 && !__builtin_mul_overflow(count, each, bytes)) return SL_SUCCESS;
    return FAIL(count < 0 ? SL_ERR_COUNT : SL_ERR_VALUE_TOO_LARGE,
                "%" PRId64 " elements of %" PRId64 " bytes do not make from 0 to 2^63 - 1 bytes",
                count, each);
}

struct room {
    char *start;
    size_t bytes;
};

/* Finds the room for the elements at `*position`, and moves that past it. */
static int claim(const void *packed, int64_t size, int64_t *position, int64_t count, int64_t each,
                 struct room *room) {
    int64_t bytes;
    int error = total_bytes(count, each, &bytes);
    if (error) return error;
    if (*position < 0 || *position > size)
        return FAIL(SL_ERR_ARG, "the position is %" PRId64 ", but must be from 0 to %" PRId64,
                    *position, size);
    if (bytes > size - *position)
        return FAIL(SL_ERR_TRUNCATE,
                    "the data takes %" PRId64 " bytes, but the packed buffer of %" PRId64
                    " has only %" PRId64 " left",
                    bytes, size, size - *position);
    if (bytes && !packed) return FAIL(SL_ERR_ARG, "the packed buffer is a null pointer");
    *room = (struct room){bytes ? (char *)packed + *position : NULL, (size_t)bytes};
    *position += bytes;
    return SL_SUCCESS;
}

int pack(const void *from, int64_t count, const struct datatype *type, void *packed, int64_t size,
         int64_t *position) {
    struct room room;
    int error = claim(packed, size, position, count, type->size, &room);
    if (!error) datatype_pack(type, from, 0, room.start, room.bytes);
    return error;
}

int unpack(const void *packed, int64_t size, int64_t *position, void *to, int64_t count,
           const struct datatype *type) {
    struct room room;
    int error = claim(packed, size, position, count, type->size, &room);
    if (!error) datatype_unpack(type, to, 0, room.start, room.bytes);
    return error;
}

int pack_size(int64_t count, const struct datatype *type, int64_t *size) {
    return total_bytes(count, type->size, size);
}

static int check_representation(const char *representation) {
    if (strcmp(representation, "external32") == 0) return SL_SUCCESS;
    return FAIL(SL_ERR_UNSUPPORTED_DATAREP,
                "the representation is \"%.128s\", but only \"external32\" can be packed",
                representation);
}

int pack_external(const char *representation, const void *from, int64_t count,
                  const struct datatype *type, void *packed, int64_t size, int64_t *position) {
    struct room room;
    int error = check_representation(representation);
    if (!error) error = claim(packed, size, position, count, type->external_size, &room);
    if (!error) external_convert(type, (void *)from, 0, room.start, room.bytes, true);
    return error;
}

int unpack_external(const char *representation, const void *packed, int64_t size, int64_t *position,
                    void *to, int64_t count, const struct datatype *type) {
    struct room room;
    int error = check_representation(representation);
    if (!error) error = claim(packed, size, position, count, type->external_size, &room);
    if (!error) external_convert(type, to, 0, room.start, room.bytes, false);
    return error;
}

int pack_external_size(const char *representation, int64_t count, const struct datatype *type,
                       int64_t *size) {
    int error = check_representation(representation);
    return error ? error : total_bytes(count, type->external_size, size);
}
