/* Walks a range of a layout's packed form, to copy its bytes or to list its blocks. A walk keeps no
 * state between calls: it finds its start by division in loops and by bisection in lists. */
#include "datatype/device.h"
#include "datatype/strided.h"

#include <string.h>

/* An array of small structs is copied a member at a time, over tiles that stay in the cache. */
enum { TILE_TURNS = 64, TILE_MIN_TURNS = 8, TILE_MAX_UNIT = 256 };

enum action { PACK, UNPACK, LIST };

struct walk {
    enum action action;
    uintptr_t packed; /* The next packed byte. When listing, its offset. */
    struct block *blocks;
    size_t count, capacity;
    bool full;
};

static void walk_loop(struct walk *walk, const struct layout *loop, uintptr_t base, size_t skip,
                      size_t bytes);

static void list_block(struct walk *walk, uintptr_t address, size_t bytes) {
    struct block *last = walk->count ? &walk->blocks[walk->count - 1] : NULL;
    if (walk->full) return;
    if (last && (uintptr_t)last->displacement + last->bytes == address) {
        last->bytes += bytes;
    } else if (walk->count < walk->capacity) {
        walk->blocks[walk->count++] = (struct block){(int64_t)address, bytes};
    } else {
        walk->full = true;
        return;
    }
    walk->packed += bytes;
}

static void visit_block(struct walk *walk, uintptr_t address, size_t bytes) {
    if (walk->action == LIST) {
        list_block(walk, address, bytes);
        return;
    }
    if (walk->action == PACK)
        memcpy((void *)walk->packed, (const void *)address, bytes);
    else
        memcpy((void *)address, (const void *)walk->packed, bytes);
    walk->packed += bytes;
}

static void copy_column(const struct walk *walk, uintptr_t address, int64_t stride,
                        uintptr_t packed, int64_t packed_stride, size_t width, size_t count) {
    if (walk->action == PACK)
        copy_strided(packed, packed_stride, address, stride, width, count);
    else
        copy_strided(address, stride, packed, packed_stride, width, count);
}

static void walk_item(struct walk *walk, const struct layout_body *body, size_t index,
                      uintptr_t base, size_t skip, size_t bytes) {
    if (body->loops)
        walk_loop(walk, &body->loops[index], base, skip, bytes);
    else
        visit_block(walk, base + (uintptr_t)body->offsets[index] + skip, bytes);
}

static void walk_whole_items(struct walk *walk, const struct layout_body *body, uintptr_t base,
                             size_t first, size_t end) {
    const int64_t *starts = body->starts;
    if (body->loops || walk->action == LIST) {
        for (size_t i = first; i < end && !walk->full; i++)
            walk_item(walk, body, i, base, 0, (size_t)(starts[i + 1] - starts[i]));
        return;
    }
    if (body->width)
        copy_indexed(base, body->offsets + first, walk->packed, (size_t)body->width, end - first,
                     walk->action == PACK);
    else
        copy_irregular(base, body->offsets + first, walk->packed, starts + first, end - first,
                       walk->action == PACK);
    walk->packed += (size_t)(starts[end] - starts[first]);
}

/* The item that holds this packed byte, or the count if it is the end. */
static size_t item_holding(const struct layout_body *body, size_t offset) {
    if (body->width) return offset / (size_t)body->width;
    size_t low = 0, high = body->count;
    while (low < high) {
        size_t middle = (low + high + 1) / 2;
        if ((size_t)body->starts[middle] <= offset)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static void walk_part_of_turn(struct walk *walk, const struct layout_body *body, uintptr_t base,
                              size_t skip, size_t bytes) {
    if (!body) {
        visit_block(walk, base + skip, bytes);
        return;
    }
    size_t end = skip + bytes;
    size_t first = item_holding(body, skip), last = item_holding(body, end);
    if (first > last || last > body->count) __builtin_unreachable(); /* Within the turn. */
    size_t into_first = skip - (size_t)body->starts[first];
    size_t into_last = end - (size_t)body->starts[last];
    if (first == last) {
        walk_item(walk, body, first, base, into_first, bytes);
        return;
    }
    if (into_first) {
        walk_item(walk, body, first, base, into_first, (size_t)body->starts[first + 1] - skip);
        first++;
    }
    walk_whole_items(walk, body, base, first, last);
    if (into_last) walk_item(walk, body, last, base, 0, into_last);
}

static void copy_tiles(struct walk *walk, const struct layout *loop, uintptr_t base, size_t turns) {
    const struct layout_body *body = loop->body;
    for (size_t turn = 0; turn < turns; turn += TILE_TURNS) {
        size_t count = min_size(turns - turn, TILE_TURNS);
        uintptr_t tile = base + turn * (uintptr_t)loop->stride;
        for (size_t i = 0; i < body->count; i++)
            copy_column(walk, tile + (uintptr_t)body->offsets[i], loop->stride,
                        walk->packed + (uintptr_t)body->starts[i], loop->unit,
                        (size_t)(body->starts[i + 1] - body->starts[i]), count);
        walk->packed += count * (size_t)loop->unit;
    }
}

static void walk_whole_turns(struct walk *walk, const struct layout *loop, uintptr_t base,
                             size_t turns) {
    const struct layout_body *body = loop->body;
    size_t unit = (size_t)loop->unit;
    bool copying = walk->action != LIST;
    if (copying && !body) {
        copy_column(walk, base, loop->stride, walk->packed, loop->unit, unit, turns);
        walk->packed += turns * unit;
    } else if (copying && !body->loops && turns >= TILE_MIN_TURNS && unit <= TILE_MAX_UNIT) {
        copy_tiles(walk, loop, base, turns);
    } else {
        for (; turns && !walk->full; turns--, base += (uintptr_t)loop->stride) {
            if (body)
                walk_whole_items(walk, body, base, 0, body->count);
            else
                list_block(walk, base, unit);
        }
    }
}

static void walk_loop(struct walk *walk, const struct layout *loop, uintptr_t base, size_t skip,
                      size_t bytes) {
    size_t unit = (size_t)loop->unit;
    uintptr_t stride = (uintptr_t)loop->stride;
    base += (uintptr_t)loop->offset;
    if (!skip && bytes == (size_t)loop->count * unit) {
        walk_whole_turns(walk, loop, base, (size_t)loop->count);
        return;
    }
    base += skip / unit * stride;
    skip %= unit;
    if (skip) {
        size_t head = min_size(bytes, unit - skip);
        walk_part_of_turn(walk, loop->body, base, skip, head);
        base += stride;
        bytes -= head;
    }
    size_t turns = bytes / unit, tail = bytes % unit;
    if (turns) walk_whole_turns(walk, loop, base, turns);
    if (tail) walk_part_of_turn(walk, loop->body, base + turns * stride, 0, tail);
}

/* Walks the loop over as many elements as the range reaches. */
static void walk_array(struct walk *walk, const struct datatype *type, uintptr_t base,
                       size_t offset, size_t bytes) {
    if (!bytes) return;
    size_t end = offset + bytes, size = (size_t)type->size;
    int64_t count = end <= size ? 1 : (int64_t)((end - 1) / size + 1);
    struct layout element = type->layout;
    if (layout_repeat_in_place(&element, count, type->extent)) {
        walk_loop(walk, &element, base, offset, bytes);
        return;
    }
    struct layout_body body = {.count = 1, .starts = (int64_t[]){0, type->size}, .loops = &element};
    struct layout array = {
        .count = count, .stride = type->extent, .unit = type->size, .body = &body};
    walk_loop(walk, &array, base, offset, bytes);
}

void datatype_pack(const struct datatype *type, const void *base, size_t offset, void *to,
                   size_t bytes) {
    if (UNLIKELY(gpus.possible) && device_convert(type, base, offset, to, bytes, true)) return;
    struct walk walk = {.action = PACK, .packed = (uintptr_t)to};
    walk_array(&walk, type, (uintptr_t)base, offset, bytes);
}

void datatype_unpack(const struct datatype *type, void *base, size_t offset, const void *from,
                     size_t bytes) {
    if (UNLIKELY(gpus.possible) && device_convert(type, base, offset, (char *)from, bytes, false))
        return;
    struct walk walk = {.action = UNPACK, .packed = (uintptr_t)from};
    walk_array(&walk, type, (uintptr_t)base, offset, bytes);
}

size_t datatype_blocks(const struct datatype *type, size_t *offset, size_t end,
                       struct block *blocks, size_t capacity) {
    struct walk walk = {.action = LIST, .packed = *offset, .blocks = blocks, .capacity = capacity};
    walk_array(&walk, type, 0, *offset, end - *offset);
    *offset = walk.packed;
    return walk.count;
}
