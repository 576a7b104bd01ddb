/* The standard's portable representation, external32: big-endian, with fixed sizes. */
#pragma once

#include "datatype/datatype.h"

/* Converts to or from external data the `bytes` that start at `offset` in the native packed form of
 * an array at `base`. Both ends may lie within an element of the type, between two basic ones. An
 * integer that is narrower there keeps its low bytes, as the standard advises. */
void external_convert(const struct datatype *type, void *base, size_t offset, void *external,
                      size_t bytes, bool encoding);
