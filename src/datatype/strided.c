/* Copy loops in which the compiler knows the size of every move. */
#include "datatype/strided.h"

#include <string.h>

enum { WIDEST_INLINE = 64 }; /* Past this, a call to memcpy costs little. */

/* With a constant `piece`, one or two moves copy any width from `piece` to twice that. */
static ALWAYS_INLINE void copy_block(uintptr_t to, uintptr_t from, size_t width, size_t piece) {
    memcpy((void *)to, (const void *)from, piece);
    if (width != piece)
        memcpy((void *)(to + width - piece), (const void *)(from + width - piece), piece);
}

/* A side is strided, or indexed if it has offsets. */
struct side {
    uintptr_t base;
    int64_t stride;
    const int64_t *offsets;
    bool indexed;
};

static ALWAYS_INLINE uintptr_t address_of(struct side side, size_t index) {
    return side.base +
           (side.indexed ? (uintptr_t)side.offsets[index] : index * (uintptr_t)side.stride);
}

static ALWAYS_INLINE void copy_blocks(struct side to, struct side from, size_t width, size_t piece,
                                      size_t count) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        copy_block(address_of(to, i), address_of(from, i), width, piece);
}

static ALWAYS_INLINE void copy_by_width(struct side to, struct side from, size_t width,
                                        size_t count) {
    switch (width) {
    case 1: copy_blocks(to, from, 1, 1, count); break;
    case 2: copy_blocks(to, from, 2, 2, count); break;
    case 3: copy_blocks(to, from, 3, 2, count); break;
    case 4: copy_blocks(to, from, 4, 4, count); break;
    case 5 ... 7: copy_blocks(to, from, width, 4, count); break;
    case 8: copy_blocks(to, from, 8, 8, count); break;
    case 9 ... 15: copy_blocks(to, from, width, 8, count); break;
    case 16: copy_blocks(to, from, 16, 16, count); break;
    case 17 ... 32: copy_blocks(to, from, width, 16, count); break;
    case 33 ... WIDEST_INLINE: copy_blocks(to, from, width, 32, count); break;
    default: copy_blocks(to, from, width, width, count);
    }
}

/* Packing often writes cache lines that another core holds, where the number of stores waiting sets
 * the pace; so narrow blocks are joined into wide stores (row column-mid). These two return
 * how many blocks they copied. */
static size_t gather_8(uintptr_t to, struct side from, size_t count) {
    typedef uint64_t word __attribute__((aligned(1), may_alias));
    typedef uint64_t vector __attribute__((vector_size(16), aligned(1), may_alias));
#pragma GCC unroll 4
    for (size_t i = 0; i < count / 2; i++)
        ((vector *)to)[i] =
            (vector){*(word *)address_of(from, 2 * i), *(word *)address_of(from, 2 * i + 1)};
    return count / 2 * 2;
}

static size_t gather_4(uintptr_t to, struct side from, size_t count) {
    typedef uint32_t word __attribute__((aligned(1), may_alias));
    typedef uint32_t vector __attribute__((vector_size(16), aligned(1), may_alias));
    for (size_t i = 0; i < count / 4; i++)
        ((vector *)to)[i] =
            (vector){*(word *)address_of(from, 4 * i), *(word *)address_of(from, 4 * i + 1),
                     *(word *)address_of(from, 4 * i + 2), *(word *)address_of(from, 4 * i + 3)};
    return count / 4 * 4;
}

void copy_strided(uintptr_t to, int64_t to_stride, uintptr_t from, int64_t from_stride,
                  size_t width, size_t count) {
    struct side target = {.base = to, .stride = to_stride};
    struct side source = {.base = from, .stride = from_stride};
    size_t done = 0;
    if (width == 8 && to_stride == 8) done = gather_8(to, source, count);
    if (width == 4 && to_stride == 4) done = gather_4(to, source, count);
    target.base = address_of(target, done);
    source.base = address_of(source, done);
    if (done < count) copy_by_width(target, source, width, count - done);
}

void copy_indexed(uintptr_t base, const int64_t *offsets, uintptr_t packed, size_t width,
                  size_t count, bool packing) {
    struct side scattered = {.base = base, .offsets = offsets, .indexed = true};
    struct side consecutive = {.base = packed, .stride = (int64_t)width};
    if (packing)
        copy_by_width(consecutive, scattered, width, count);
    else
        copy_by_width(scattered, consecutive, width, count);
}

void copy_irregular(uintptr_t base, const int64_t *offsets, uintptr_t packed, const int64_t *starts,
                    size_t count, bool packing) {
    for (size_t i = 0; i < count; i++) {
        size_t width = (size_t)(starts[i + 1] - starts[i]);
        uintptr_t scattered = base + (uintptr_t)offsets[i];
        uintptr_t to = packing ? packed : scattered, from = packing ? scattered : packed;
        if (width >= 8 && width <= 16)
            copy_block(to, from, width, 8);
        else if (width >= 4 && width < 8)
            copy_block(to, from, width, 4);
        else
            copy_block(to, from, width, width);
        packed += width;
    }
}
