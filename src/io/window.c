/* Describes pieces compactly, and moves them through an image of the window. */
#include "io/window.h"

#include "datatype/strided.h"
#include "io/range.h"
#include "io/transfer.h"

#include <errno.h>
#include <stdlib.h>

enum { BATCH_BLOCKS = 256 };

static bool extend(struct series *series, uint32_t start, uint32_t bytes) {
    if (series->bytes != bytes) return false;
    if (series->count == 1) series->stride = start - series->start;
    if (start != series->start + series->count * series->stride) return false;
    series->count++;
    return true;
}

int64_t series_describe(struct bytes *list, const struct view *view, struct stretch stretch,
                        int64_t place) {
    struct series *last = NULL;
    int64_t added = 0;
    while (stretch.begin < stretch.end) {
        struct block blocks[BATCH_BLOCKS];
        size_t count =
            datatype_blocks(view->tile, &stretch.begin, stretch.end, blocks, BATCH_BLOCKS);
        for (size_t i = 0; i < count; i++) {
            uint32_t start = (uint32_t)(view->displacement + blocks[i].displacement - place);
            uint32_t bytes = (uint32_t)blocks[i].bytes;
            if (last && extend(last, start, bytes)) continue;
            last = (struct series *)bytes_reserve(list, sizeof *last);
            *last = (struct series){.start = start, .bytes = bytes, .count = 1};
            list->length += sizeof *last;
            added++;
        }
    }
    return added;
}

/* The bytes of a window from its first piece to its last. */
struct image {
    char *bytes;
    size_t start, length;
    int64_t place;
};

static void copy_pieces(const struct image *image, bool inward, const struct series *series,
                        size_t count, const char *packed) {
    for (uintptr_t next = (uintptr_t)packed; count--; series++) {
        uintptr_t spread = (uintptr_t)image->bytes + series->start - image->start;
        if (inward)
            copy_strided(spread, series->stride, next, series->bytes, series->bytes, series->count);
        else
            copy_strided(next, series->bytes, spread, series->stride, series->bytes, series->count);
        next += (size_t)series->bytes * series->count;
    }
}

/* Pieces may overlap, so their sizes do not tell whether there are holes. */
static void mark_pieces(char *covered, size_t start, const struct series *series, size_t count) {
    char ones[CACHE_LINE];
    memset(ones, 1, sizeof ones);
    for (; count--; series++) {
        char *first = covered + (series->start - start);
        if (series->bytes <= sizeof ones)
            copy_strided((uintptr_t)first, series->stride, (uintptr_t)ones, 0, series->bytes,
                         series->count);
        else
            for (size_t i = 0; i < series->count; i++)
                memset(first + i * series->stride, 1, series->bytes);
    }
}

static int write_covered(int descriptor, const struct image *image, const struct series *series,
                         size_t count) {
    char *covered = calloc(image->length + 1, 1); /* The last byte ends the last run. */
    if (!covered) return ENOMEM;
    mark_pieces(covered, image->start, series, count);
    int number = 0;
    for (size_t at = 0, done = 0; !number && at < image->length;) {
        const char *run = rawmemchr(covered + at, 1);
        size_t bytes = strlen(run);
        at = (size_t)(run - covered);
        number = transfer_block(descriptor, true, image->bytes + at, bytes,
                                image->place + (int64_t)at, &done);
        at += bytes;
    }
    free(covered);
    return number;
}

static int move_image(struct file *file, bool writing, const struct image *image,
                      const struct series *series, size_t count) {
    size_t got = 0;
    int number = range_lock(file, writing, image->place, (int64_t)image->length);
    if (number) return number;
    number = writing ? write_covered(file->descriptor, image, series, count)
                     : transfer_block(file->descriptor, false, image->bytes, image->length,
                                      image->place, &got);
    if (!writing && !number && got < image->length) number = ENODATA; /* The file has shrunk. */
    int unlocking = range_unlock(file, writing);
    return number ? number : unlocking;
}

int window_transfer(struct file *file, bool writing, int64_t place, const struct series *series,
                    size_t count, char *packed) {
    size_t start = SIZE_MAX, end = 0;
    for (const struct series *each = series; each < series + count; each++) {
        start = min_size(start, each->start);
        end = max_size(end, each->start + (size_t)(each->count - 1) * each->stride + each->bytes);
    }
    if (end <= start) return 0;
    struct image image = {malloc(end - start), start, end - start, place + (int64_t)start};
    if (!image.bytes) return ENOMEM;
    if (writing) copy_pieces(&image, true, series, count, packed);
    int number = move_image(file, writing, &image, series, count);
    if (!writing && !number) copy_pieces(&image, false, series, count, packed);
    free(image.bytes);
    return number;
}
