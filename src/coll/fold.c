#include "coll/fold.h"

#include "base/memory.h"

#include <stdlib.h>

/* Operands are combined a tile at a time, so that partial results stay in the first-level cache. */
enum { TILE_BYTES = 2048, STACK_TILES = 16 };

struct tile {
    const struct reducer *reducer;
    size_t offset, bytes;
    size_t stride; /* Between partial results. */
};

/* Returns where the result is: in `out`, unless there is only one operand. `spare` has room for two
 * partial results for each level of the tree. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as the logarithm of the count.
static const char *fold_tile(const struct tile *tile, const char *const *operands, int count,
                             char *out, char *spare) {
    if (count == 1) return operands[0] + tile->offset;
    const char *left = operands[0] + tile->offset, *right = operands[1] + tile->offset;
    if (count > 2) {
        struct vranks vranks = vranks_of(count);
        int lower = first_member(vranks, vranks.count / 2);
        char *second = spare + tile->stride;
        left = fold_tile(tile, operands, lower, spare, second);
        right = fold_tile(tile, operands + lower, count - lower, second, second + tile->stride);
    }
    reducer_combine_packed(tile->reducer, left, right, out, tile->bytes);
    return out;
}

void fold_many(struct collective *collective, const char *const *operands, int count, char *out,
               size_t bytes) {
    if (count == 1) {
        memmove(out, operands[0], bytes);
        return;
    }
    size_t unit = collective->reducer.unit;
    size_t most = bytes <= TILE_BYTES ? bytes : max_size(TILE_BYTES / unit, 1) * unit;
    struct tile tile = {.reducer = &collective->reducer, .stride = round_up(most, CACHE_LINE)};

    _Alignas(CACHE_LINE) char stack[STACK_TILES * TILE_BYTES];
    size_t needed = 2 * (size_t)__builtin_ctz((unsigned)vranks_of(count).count) * tile.stride;
    char *heap = needed > sizeof stack ? allocate_bytes(needed, "partial results") : NULL;
    if (needed > sizeof stack && !heap) {
        collective_fail(collective, SL_ERR_NO_MEM);
        return;
    }
    for (; tile.offset < bytes; tile.offset += tile.bytes) {
        tile.bytes = min_size(most, bytes - tile.offset);
        fold_tile(&tile, operands, count, out + tile.offset, heap ? heap : stack);
    }
    free(heap);
}
