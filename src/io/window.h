/* An aggregator's part in a collective access: one window of the file, held in memory while the
 * ranks' pieces are put into it or taken from it. */
#pragma once

#include "base/bytes.h"
#include "io/file.h"

/* `count` pieces of `bytes` each, `stride` apart, from `start` in a window. */
struct series {
    uint32_t start, bytes, stride, count;
};

/* Appends the pieces of a stretch that ascends and lies in the window at `place`. Returns how many
 * series that took. */
int64_t series_describe(struct bytes *list, const struct view *view, struct stretch stretch,
                        int64_t place);

/* Moves all the pieces between the window at `place` and `packed`, where they lie in order. Bytes
 * that no piece covers are not written. Call it outside the library's lock. Returns 0 or an errno
 * value. */
int window_transfer(struct file *file, bool writing, int64_t place, const struct series *series,
                    size_t count, char *packed);
