/* Builds layouts in normal form: touching blocks are joined, a loop that continues its inner loop
 * is fused with it, and a list with a regular step becomes a loop. */
#include "datatype/layout.h"

#include "base/error.h"
#include "base/memory.h"

#include <stdlib.h>

/* Up to this many items, a nested list or loop is copied into its parent list. That makes a list of
 * plain blocks, the quickest kind, out of most C structs. */
enum { SPLICE_LIMIT = 8 };

void layout_release(struct layout *layout) {
    struct layout_body *body = layout->body;
    *layout = (struct layout){0};
    if (!body || --body->references) return;
    for (size_t i = 0; body->loops && i < body->count; i++) layout_release(&body->loops[i]);
    free(body);
}

void layout_list_discard(struct layout_list *list) {
    for (size_t i = 0; i < list->count; i++) layout_release(&list->items[i]);
    free(list->items);
    *list = (struct layout_list){0};
}

/* Makes one turn over the items, and takes them over if it succeeds. */
static int enclose(const struct layout *items, size_t count, struct layout *layout) {
    bool blocks = true;
    for (size_t i = 0; i < count; i++) blocks &= layout_is_block(&items[i]);
    size_t item_bytes = sizeof(int64_t) + (blocks ? sizeof(int64_t) : sizeof(struct layout));
    struct layout_body *body =
        allocate_bytes(sizeof *body + sizeof(int64_t) + count * item_bytes, "a datatype's blocks");
    if (!body) return SL_ERR_NO_MEM;
    int64_t *starts = (int64_t *)(body + 1);
    void *rest = starts + count + 1;
    *body = (struct layout_body){.references = 1,
                                 .count = count,
                                 .width = blocks ? items[0].unit : 0,
                                 .starts = starts,
                                 .offsets = blocks ? rest : NULL,
                                 .loops = blocks ? NULL : rest};
    starts[0] = 0;
    for (size_t i = 0; i < count; i++) {
        struct layout item = items[i];
        item.offset -= items[0].offset;
        starts[i + 1] = starts[i] + item.count * item.unit;
        if (item.unit != body->width) body->width = 0;
        if (blocks)
            body->offsets[i] = item.offset;
        else
            body->loops[i] = item;
    }
    *layout =
        (struct layout){.offset = items[0].offset, .count = 1, .unit = starts[count], .body = body};
    return SL_SUCCESS;
}

bool layout_repeat_in_place(struct layout *layout, int64_t count, int64_t stride) {
    int64_t period;
    if (count == 1) return true;
    if (layout_is_block(layout) && stride == layout->unit) {
        layout->unit *= count;
    } else if (layout->count == 1) {
        layout->count = count;
        layout->stride = stride;
    } else if (!__builtin_mul_overflow(layout->count, layout->stride, &period) &&
               period == stride) {
        layout->count *= count;
    } else {
        return false;
    }
    return true;
}

int layout_repeat(struct layout *layout, int64_t count, int64_t stride) {
    if (count == 0) layout_release(layout);
    if (!layout->count || layout_repeat_in_place(layout, count, stride)) return SL_SUCCESS;
    struct layout inner = *layout;
    struct layout_list list = {0};
    *layout = (struct layout){0};
    int error = layout_list_add(&list, inner);
    if (list.count) error = enclose(list.items, list.count, layout);
    if (error) {
        layout_list_discard(&list);
        return error;
    }
    free(list.items);
    layout->count = count;
    layout->stride = stride;
    return SL_SUCCESS;
}

static int append(struct layout_list *list, struct layout item) {
    struct layout *last = list->count ? &list->items[list->count - 1] : NULL;
    if (last && layout_is_block(last) && layout_is_block(&item) &&
        last->offset + last->unit == item.offset) {
        last->unit += item.unit;
        return SL_SUCCESS;
    }
    if (list->count == list->capacity) {
        size_t capacity = max_size(2 * list->capacity, SPLICE_LIMIT);
        struct layout *items = reallocarray(list->items, capacity, sizeof *items);
        if (!items) {
            layout_release(&item);
            return FAIL(SL_ERR_NO_MEM, "out of memory for a datatype of %zu blocks", capacity);
        }
        list->items = items;
        list->capacity = capacity;
    }
    list->items[list->count++] = item;
    return SL_SUCCESS;
}

int layout_list_add(struct layout_list *list, struct layout item) {
    size_t per_turn = item.body ? item.body->count : 1;
    int error = SL_SUCCESS;
    if ((size_t)item.count > SPLICE_LIMIT / per_turn) {
        error = append(list, layout_share(&item));
    } else {
        for (size_t i = 0; !error && i < (size_t)item.count * per_turn; i++) {
            struct layout part =
                item.body ? layout_item(item.body, i % per_turn) : layout_block(0, item.unit);
            part.offset += item.offset + (int64_t)(i / per_turn) * item.stride;
            error = append(list, layout_share(&part));
        }
    }
    layout_release(&item);
    if (error) layout_list_discard(list);
    return error;
}

/* Whether the items are copies of the first at a constant step. */
static bool is_regular(const struct layout *items, size_t count) {
    for (size_t i = 1; i < count; i++) {
        const struct layout *item = &items[i];
        if (item->count != items->count || item->stride != items->stride ||
            item->unit != items->unit || item->body != items->body ||
            item->offset - item[-1].offset != items[1].offset - items[0].offset)
            return false;
    }
    return true;
}

int layout_list_finish(struct layout_list *list, struct layout *layout) {
    struct layout *items = list->items;
    int error = SL_SUCCESS;
    *layout = (struct layout){0};
    if (list->count && is_regular(items, list->count)) {
        *layout = layout_share(items);
        int64_t step = list->count > 1 ? items[1].offset - items[0].offset : 0;
        error = layout_repeat(layout, (int64_t)list->count, step);
    } else if (list->count) {
        error = enclose(items, list->count, layout);
        if (!error) list->count = 0;
    }
    layout_list_discard(list);
    return error;
}
