/* Packing and unpacking where either side may be in a GPU's memory. */
#pragma once

#include "datatype/datatype.h"
#include "memory/gpu.h"

/* Whether any of an array at `base` may be there. */
bool device_holds(const struct datatype *type, const void *base);

/* As datatype_pack or datatype_unpack. False, with nothing done, if both sides are the host's. */
COLD bool device_convert(const struct datatype *type, const void *base, size_t offset, char *packed,
                         size_t bytes, bool packing);

/* Only starts the copies, to or from the stream's staging buffer. */
void device_start(struct gpu_stream *stream, const struct datatype *type, const void *base,
                  size_t offset, size_t bytes, bool packing);
