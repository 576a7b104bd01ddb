/* Copying between two buffers of any types. */
#include "datatype/buffer.h"

enum { CHUNK = 8192 }; /* Stays in the first-level cache. */

void buffer_copy(const struct buffer *to, const struct buffer *from, size_t bytes) {
    if (!to->type) {
        buffer_read(from, 0, to->base, bytes);
    } else if (!from->type) {
        buffer_write(to, 0, from->base, bytes);
    } else {
        char chunk[CHUNK];
        for (size_t offset = 0; offset < bytes; offset += CHUNK) {
            size_t length = min_size(CHUNK, bytes - offset);
            buffer_read(from, offset, chunk, length);
            buffer_write(to, offset, chunk, length);
        }
    }
}
