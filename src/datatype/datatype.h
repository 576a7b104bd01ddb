/* Datatypes: what the rest of the library may rely on. */
#pragma once

#include "base/object.h"

struct datatype {
    struct object object;
    int64_t size, lb, extent, true_lb, true_extent;
    bool committed;
    bool one_block; /* One element is `size` bytes, in order, from `true_lb`. */
    bool dense;     /* So is any number of elements. */
};

/* Move `bytes` of the packed form of an array of elements at `base`, from `offset` in that form. */
void datatype_pack(const struct datatype *type, const void *base, size_t offset, void *to,
                   size_t bytes);
void datatype_unpack(const struct datatype *type, void *base, size_t offset, const void *from,
                     size_t bytes);
