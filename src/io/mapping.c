#include "io/mapping.h"
#include "base/constants.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

/* A mapping costs as much as this many writes, and each of its pages so many more. */
enum { WRITES_PER_MAPPING = 12, WRITES_PER_PAGE = 2 };

/* Mapping needs the right to read too. */
static char *map(const struct file *file, int64_t start, size_t bytes) {
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file->descriptor);
    int descriptor =
        file->mode & SL_MODE_WRONLY ? open(path, O_RDWR | O_CLOEXEC) : file->descriptor;
    char *mapping = mmap(NULL, bytes, PROT_WRITE, MAP_SHARED, descriptor, start);
    if (descriptor != file->descriptor && descriptor >= 0) close(descriptor);
    return mapping;
}

bool mapping_write(const struct file *file, const struct block *blocks, size_t count,
                   const char *data) {
    const struct block *last = &blocks[count - 1];
    int64_t page = getpagesize(), first = file->view.displacement + blocks->displacement,
            start = first - first % page, end = file->view.displacement + last->displacement;
    size_t span = (size_t)(end - start), bytes = 0;
    if (count < WRITES_PER_MAPPING + WRITES_PER_PAGE * span / (size_t)page || !file->is_local)
        return false;
    for (const struct block *block = blocks; block < last; block++) bytes += block->bytes;
    /* Only a write makes the file longer. */
    if (pwrite(file->descriptor, data + bytes, last->bytes, end) != (ssize_t)last->bytes)
        return false;
    char *mapping = map(file, start, span);
    if (mapping == MAP_FAILED) return false;
    struct iovec pieces[IOV_MAX], source = {(void *)data, bytes};
    for (size_t i = 0; i < count - 1; i++)
        pieces[i] = (struct iovec){mapping + (first - start) +
                                       (blocks[i].displacement - blocks->displacement),
                                   blocks[i].bytes};
    /* The kernel copies, so that a full disk or a truncation is an error and not a signal. */
    bool done = process_vm_readv(getpid(), pieces, count - 1, &source, 1, 0) == (ssize_t)bytes;
    munmap(mapping, span);
    return done;
}
