/* Moving bytes between memory and a file, by this rank alone. */
#pragma once

#include "datatype/buffer.h"
#include "io/conversion.h"
#include "io/file.h"

/* The packed bytes of `data`, and the stretch of the file's stream that they go to or come from. */
struct transfer {
    struct file *file;
    struct buffer data;
    struct conversion *conversion; /* If set, the bytes are its own, and `data` only counts them. */
    struct stretch stretch;
    bool writing;
    size_t done; /* Bytes moved: fewer than asked after an error, or at the end of the file. */
};

/* None of these needs the library's lock. They return 0, an errno value or CONVERSION_FAILED. */
int transfer_alone(struct transfer *transfer);

/* Whether the bytes do not lie in memory as they do in the stream, and so go through the next. */
static inline bool transfer_is_staged(const struct transfer *transfer) {
    return transfer->data.type || transfer->conversion;
}

/* Fills `stage` with the next bytes to write, or empties it of the next bytes read. */
int transfer_stage(const struct transfer *transfer, size_t offset, char *stage, size_t bytes);

/* Moves contiguous bytes, adding how many to `*done`. Returns 0 or an errno value; only a read that
 * meets the end of the file stops short without one. */
int transfer_block(int descriptor, bool writing, char *memory, size_t bytes, int64_t place,
                   size_t *done);
