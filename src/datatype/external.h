/* The standard's portable representation, external32: big-endian, with fixed sizes. */
#pragma once

#include "datatype/datatype.h"

/* Convert `count` elements at `base` to or from `count * type->external_size` bytes. An integer
 * that is narrower there keeps its low bytes, as the standard advises. */
void external_encode(const struct datatype *type, const void *base, int64_t count, void *to);

/* `bytes` of external data may end within an element of the type, between two basic ones. */
void external_decode(const struct datatype *type, void *base, const void *from, size_t bytes);
