/* Copying between two buffers of any types. */
#include "datatype/buffer.h"

#include "base/memory.h"

#include <stdlib.h>

enum { CHUNK = 8192 }; /* Stays in the first-level cache. */

void buffer_ask(struct buffer *buffer) {
    *buffer = buffer_located(*buffer);
}

static void copy_through(const struct buffer *to, const struct buffer *from, size_t bytes,
                         char *chunk, size_t step) {
    for (size_t offset = 0; offset < bytes; offset += step) {
        size_t length = min_size(step, bytes - offset);
        buffer_read(from, offset, chunk, length);
        buffer_write(to, offset, chunk, length);
    }
}

void buffer_copy(const struct buffer *to, const struct buffer *from, size_t bytes) {
    if (!to->type || (to->type == ON_DEVICE && from->type)) {
        buffer_read(from, 0, to->base, bytes);
    } else if (!from->type || from->type == ON_DEVICE) {
        buffer_write(to, 0, from->base, bytes);
    } else if (buffer_on_device(to) || buffer_on_device(from)) {
        char *chunk = must_allocate_bytes(STAGING_BYTES, "staged data");
        copy_through(to, from, bytes, chunk, STAGING_BYTES);
        free(chunk);
    } else {
        char chunk[CHUNK];
        copy_through(to, from, bytes, chunk, CHUNK);
    }
}
