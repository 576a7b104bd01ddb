/* A type map under construction: its bounds and its layout. Every constructor is a few steps on a
 * shape. The first step that fails leaves its class in `error`, and later steps do nothing. */
#pragma once

#include "datatype/datatype.h"

struct shape {
    int64_t size, lb, ub, true_lb, true_ub;
    bool explicit_lb, explicit_ub;
    int error;
    struct layout layout;
};

/* Shapes being joined in order. Start from all zeros. */
struct shape_list {
    struct shape whole;
    struct layout_list layouts;
};

/* `count` elements of the type, one extent apart. */
struct shape shape_of(const struct datatype *type, int64_t count);

void shape_repeat(struct shape *shape, int64_t count, int64_t stride);
void shape_shift(struct shape *shape, int64_t displacement);
void shape_resize(struct shape *shape, int64_t lb, int64_t extent);

/* a * b, failing the shape on overflow. */
int64_t shape_multiply(struct shape *shape, int64_t a, int64_t b);

/* Takes the shape over, and shifts it. */
void shape_list_add(struct shape_list *list, struct shape shape, int64_t displacement);
struct shape shape_list_finish(struct shape_list *list);

/* Rounds the extent up to the alignment, unless the upper bound is explicit. */
void shape_pad(struct shape *shape, int64_t alignment);
