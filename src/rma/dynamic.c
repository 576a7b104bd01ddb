/* The memory attached to a dynamic window. Only its owner knows it, so the target checks access. */
#include "base/memory.h"
#include "rma/window.h"

#include <inttypes.h>
#include <stdlib.h>

static int require_dynamic(const struct window *window) {
    if (window->flavor == SL_WIN_FLAVOR_DYNAMIC) return SL_SUCCESS;
    return FAIL(SL_ERR_RMA_FLAVOR, "the window was not made by MPI_Win_create_dynamic");
}

int win_attach(struct window *window, void *base, int64_t size) {
    int error = require_dynamic(window);
    if (error) return error;
    if (size < 0) return FAIL(SL_ERR_SIZE, "size is %" PRId64 "; it must not be negative", size);
    if (!size) {
        window->empty_attachments++;
        return SL_SUCCESS;
    }
    const struct range *other = ranges_find(&window->attached, (uintptr_t)base, (size_t)size);
    if (other)
        return FAIL(SL_ERR_RMA_ATTACH, "the %" PRId64 " bytes at %p overlap the %zu attached at %p",
                    size, base, other->bytes, (void *)other->start);
    struct range *range = allocate_bytes(sizeof *range, "attached regions");
    if (!range) return SL_ERR_RMA_ATTACH;
    *range = (struct range){(uintptr_t)base, (size_t)size};
    if (!ranges_add(&window->attached, range)) return SL_SUCCESS;
    free(range);
    return SL_ERR_RMA_ATTACH;
}

int win_detach(struct window *window, const void *base) {
    int error = require_dynamic(window);
    if (error) return error;
    struct range *range = ranges_find(&window->attached, (uintptr_t)base, 1);
    if (range && range->start == (uintptr_t)base) {
        ranges_remove(&window->attached, range);
        free(range);
    } else if (window->empty_attachments) {
        window->empty_attachments--;
    } else {
        return FAIL(SL_ERR_BASE, "no memory was attached at %p", base);
    }
    return SL_SUCCESS;
}

/* It may run through several attachments that touch. */
static bool holds_block(const struct window *window, struct block block) {
    uintptr_t start = (uintptr_t)block.displacement;
    for (size_t left = block.bytes; left;) {
        const struct range *range = ranges_find(&window->attached, start, 1);
        if (!range) return false;
        size_t step = min_size(left, range->start + range->bytes - start);
        start += step;
        left -= step;
    }
    return true;
}

bool dynamic_holds(const struct window *window, const struct buffer *buffer, size_t offset,
                   size_t bytes, struct block *outside) {
    struct block blocks[64] = {{(int64_t)offset, bytes}};
    for (size_t end = offset + bytes; offset < end;) {
        size_t count = 1;
        if (buffer->type)
            count = datatype_blocks(buffer->type, &offset, end, blocks, COUNT_OF(blocks));
        else
            offset = end;
        for (size_t i = 0; i < count; i++) {
            *outside = blocks[i];
            outside->displacement =
                (int64_t)((uintptr_t)buffer->base + (uintptr_t)blocks[i].displacement);
            if (!holds_block(window, *outside)) return false;
        }
    }
    return true;
}
