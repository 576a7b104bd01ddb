/* The innermost copy loops, specialised by the width of a block. Addresses are integers because a
 * datatype's displacements may count from MPI_BOTTOM. */
#pragma once

#include "base/compiler.h"

/* Copies `count` blocks of `width` bytes, each side with its own stride. */
void copy_strided(uintptr_t to, int64_t to_stride, uintptr_t from, int64_t from_stride,
                  size_t width, size_t count);

/* Copies blocks of `width` bytes at `offsets` from `base`, to or from consecutive packed bytes. */
void copy_indexed(uintptr_t base, const int64_t *offsets, uintptr_t packed, size_t width,
                  size_t count, bool packing);

/* The same, where block i is `starts[i + 1] - starts[i]` bytes wide. */
void copy_irregular(uintptr_t base, const int64_t *offsets, uintptr_t packed, const int64_t *starts,
                    size_t count, bool packing);
