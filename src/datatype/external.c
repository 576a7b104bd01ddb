/* Converts between the native packed form and external32, a run of equal elements at a time. */
#include "datatype/external.h"

#include "datatype/number.h"
#include "datatype/signature.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "conversion reverses the bytes");

enum { CHUNK = 4096 };

struct conversion {
    const struct datatype *type;
    void *base;
    size_t offset; /* In the native packed form. */
    size_t skip;   /* Its bytes that the walk has yet to pass before it converts. */
    unsigned char *external;
    size_t external_left;
    bool encoding;
};

static ALWAYS_INLINE void reverse(unsigned char *to, const unsigned char *from, size_t bytes) {
    uint64_t word = 0;
    if (bytes == sizeof(uint64_t)) {
        memcpy(&word, from, sizeof(uint64_t));
        memcpy(to, &(uint64_t){__builtin_bswap64(word)}, sizeof(uint64_t));
    } else if (bytes == sizeof(uint32_t)) {
        memcpy(&word, from, sizeof(uint32_t));
        memcpy(to, &(uint32_t){__builtin_bswap32((uint32_t)word)}, sizeof(uint32_t));
    } else {
        for (size_t i = 0; i < bytes; i++) to[i] = from[bytes - 1 - i];
    }
}

static void encode_number(enum number_format format, const unsigned char *native,
                          unsigned char *external, size_t external_bytes) {
    quad wide;
    if (format == FORMAT_EXTENDED) {
        long double value;
        memcpy(&value, native, sizeof value);
        wide = value;
        native = (const unsigned char *)&wide;
    }
    reverse(external, native, external_bytes);
}

static void decode_number(enum number_format format, unsigned char *native, size_t native_bytes,
                          const unsigned char *external, size_t external_bytes) {
    reverse(native, external, external_bytes);
    if (native_bytes > external_bytes) {
        bool negative = format == FORMAT_INT64 && external[0] >> 7;
        memset(native + external_bytes, negative ? 0xff : 0, native_bytes - external_bytes);
    } else if (format == FORMAT_EXTENDED) {
        quad wide;
        memcpy(&wide, native, sizeof wide);
        long double value = (long double)wide;
        memcpy(native, &value, sizeof value);
    }
}

/* Whatever is not 0 is true in a file, but compilers know only 1. */
static void decode_logical(unsigned char *native, size_t native_bytes,
                           const unsigned char *external, size_t external_bytes) {
    memset(native, 0, native_bytes);
    for (size_t i = 0; i < external_bytes; i++) native[0] |= external[i] != 0;
}

static void convert_run(struct conversion *conversion, const struct datatype *basic, size_t count) {
    size_t parts = basic->family == FAMILY_COMPLEX ? 2 : 1;
    size_t native_bytes = (size_t)basic->size / parts;
    size_t external_bytes = (size_t)basic->external_size / parts;
    size_t numbers = min_size(count * parts, conversion->external_left / external_bytes);
    conversion->external_left -=
        min_size(count * parts * external_bytes, conversion->external_left);
    unsigned char chunk[CHUNK];
    while (numbers) {
        size_t bytes = min_size(numbers * native_bytes, CHUNK);
        if (conversion->encoding)
            datatype_pack(conversion->type, conversion->base, conversion->offset, chunk, bytes);
        for (unsigned char *native = chunk; native < chunk + bytes; native += native_bytes) {
            if (conversion->encoding)
                encode_number(basic->format, native, conversion->external, external_bytes);
            else if (basic->family == FAMILY_LOGICAL)
                decode_logical(native, native_bytes, conversion->external, external_bytes);
            else
                decode_number(basic->format, native, native_bytes, conversion->external,
                              external_bytes);
            conversion->external += external_bytes;
            numbers--;
        }
        if (!conversion->encoding)
            datatype_unpack(conversion->type, conversion->base, conversion->offset, chunk, bytes);
        conversion->offset += bytes;
    }
}

static void convert(struct conversion *conversion, const struct datatype *type, int64_t count) {
    if (!type->size) return;
    if (conversion->skip) {
        size_t skipped = min_size(conversion->skip / (size_t)type->size, (size_t)count);
        conversion->skip -= skipped * (size_t)type->size;
        count -= (int64_t)skipped;
    }
    size_t length = signature_length(type);
    if (length == 0) {
        convert_run(conversion, type, (size_t)count);
    } else if (length == 1) {
        struct member only = signature_member(type, 0);
        convert(conversion, only.type, count * only.count);
    } else {
        for (; count && conversion->external_left; count--)
            for (size_t i = 0; i < length && conversion->external_left; i++) {
                struct member member = signature_member(type, i);
                convert(conversion, member.type, member.count);
            }
    }
}

void external_convert(const struct datatype *type, void *base, size_t offset, void *external,
                      size_t bytes, bool encoding) {
    if (!bytes) return;
    struct conversion conversion = {.type = type,
                                    .base = base,
                                    .offset = offset,
                                    .skip = offset,
                                    .external = external,
                                    .external_left = bytes,
                                    .encoding = encoding};
    /* A part of an element at each end. */
    convert(&conversion, type,
            (int64_t)offset / type->size + (int64_t)bytes / type->external_size + 2);
}
