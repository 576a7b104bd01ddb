/* Moving bytes between memory and a file, by this rank alone. */
#pragma once

#include "datatype/buffer.h"
#include "io/file.h"

/* The packed bytes of `data`, and the stretch of the file's stream that they go to or come from. */
struct transfer {
    struct file *file;
    struct buffer data;
    struct stretch stretch;
    bool writing;
    size_t done; /* Bytes moved: fewer than asked after an error, or at the end of the file. */
};

/* Returns 0 or an errno value. Outside atomic mode it needs no lock. */
int transfer_alone(struct transfer *transfer);

/* Moves contiguous bytes, adding how many to `*done`. Returns 0 or an errno value; only a read that
 * meets the end of the file stops short without one. */
int transfer_block(int descriptor, bool writing, char *memory, size_t bytes, int64_t place,
                   size_t *done);

/* Waits for an fcntl lock of this kind; 0 bytes stand for all that follow. Returns as above. */
int transfer_lock(const struct file *file, short kind, int64_t start, int64_t bytes);
