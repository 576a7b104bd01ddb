/* The standard's rules for the bounds of a type map, in arithmetic that notices overflow. */
#include "datatype/shape.h"

#include "base/error.h"

static int64_t narrow(struct shape *shape, __int128_t value) {
    if (value >= INT64_MIN && value <= INT64_MAX) return (int64_t)value;
    if (!shape->error)
        shape->error = FAIL(SL_ERR_VALUE_TOO_LARGE,
                            "the datatype's size or one of its bounds would pass 2^63 - 1 bytes");
    return 0;
}

static int64_t add(struct shape *shape, int64_t a, int64_t b) {
    return narrow(shape, (__int128_t)a + b);
}

int64_t shape_multiply(struct shape *shape, int64_t a, int64_t b) {
    return narrow(shape, (__int128_t)a * b);
}

/* Ends a step: true if the shape is still sound. A failed shape holds no layout. */
static bool settle(struct shape *shape) {
    narrow(shape, (__int128_t)shape->ub - shape->lb);
    narrow(shape, (__int128_t)shape->true_ub - shape->true_lb);
    if (shape->error) layout_release(&shape->layout);
    return !shape->error;
}

/* An empty type map has no bounds to move or to pass on. */
static bool is_empty(const struct shape *shape) {
    return !shape->size && !shape->explicit_lb && !shape->explicit_ub;
}

static void move_bounds(struct shape *shape, int64_t lower, int64_t upper) {
    shape->lb = add(shape, shape->lb, lower);
    shape->ub = add(shape, shape->ub, upper);
    if (!shape->size) return;
    shape->true_lb = add(shape, shape->true_lb, lower);
    shape->true_ub = add(shape, shape->true_ub, upper);
}

struct shape shape_of(const struct datatype *type, int64_t count) {
    struct shape shape = {.size = type->size,
                          .lb = type->lb,
                          .ub = type->lb + type->extent,
                          .true_lb = type->true_lb,
                          .true_ub = type->true_lb + type->true_extent,
                          .explicit_lb = type->explicit_lb,
                          .explicit_ub = type->explicit_ub,
                          .layout = layout_share(&type->layout)};
    if (count != 1) shape_repeat(&shape, count, type->extent);
    return shape;
}

void shape_repeat(struct shape *shape, int64_t count, int64_t stride) {
    if (count == 0 || is_empty(shape)) {
        layout_release(&shape->layout);
        *shape = (struct shape){.error = shape->error};
        return;
    }
    int64_t reach = shape_multiply(shape, count - 1, stride);
    move_bounds(shape, reach < 0 ? reach : 0, reach > 0 ? reach : 0);
    shape->size = shape_multiply(shape, shape->size, count);
    if (settle(shape)) shape->error = layout_repeat(&shape->layout, count, stride);
}

void shape_shift(struct shape *shape, int64_t displacement) {
    if (!is_empty(shape)) move_bounds(shape, displacement, displacement);
    if (settle(shape) && shape->size) shape->layout.offset += displacement;
}

void shape_resize(struct shape *shape, int64_t lb, int64_t extent) {
    shape->lb = lb;
    shape->ub = add(shape, lb, extent);
    shape->explicit_lb = shape->explicit_ub = true;
    settle(shape);
}

void shape_pad(struct shape *shape, int64_t alignment) {
    if (shape->error || shape->explicit_ub) return;
    int64_t excess = (shape->ub - shape->lb) % alignment;
    if (excess > 0) shape->ub = add(shape, shape->ub, alignment - excess);
    settle(shape);
}

/* An explicit bound beats one that only follows from the data. */
static void widen(struct shape *whole, const struct shape *part) {
    bool first = is_empty(whole);
    if (first ||
        (part->explicit_lb == whole->explicit_lb ? part->lb < whole->lb : part->explicit_lb))
        whole->lb = part->lb;
    if (first ||
        (part->explicit_ub == whole->explicit_ub ? part->ub > whole->ub : part->explicit_ub))
        whole->ub = part->ub;
    whole->explicit_lb |= part->explicit_lb;
    whole->explicit_ub |= part->explicit_ub;
    if (!part->size) return;
    if (!whole->size || part->true_lb < whole->true_lb) whole->true_lb = part->true_lb;
    if (!whole->size || part->true_ub > whole->true_ub) whole->true_ub = part->true_ub;
    whole->size = add(whole, whole->size, part->size);
}

void shape_list_add(struct shape_list *list, struct shape shape, int64_t displacement) {
    shape_shift(&shape, displacement);
    struct shape *whole = &list->whole;
    if (!whole->error) whole->error = shape.error;
    if (!is_empty(&shape)) widen(whole, &shape);
    if (settle(whole))
        whole->error = layout_list_add(&list->layouts, shape.layout);
    else
        layout_release(&shape.layout);
}

struct shape shape_list_finish(struct shape_list *list) {
    if (list->whole.error)
        layout_list_discard(&list->layouts);
    else
        list->whole.error = layout_list_finish(&list->layouts, &list->whole.layout);
    return list->whole;
}
