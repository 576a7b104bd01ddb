#include "world/shareable.h"

#include "base/error.h"
#include "base/memory.h"
#include "world/ranges.h"
#include "world/world.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

/* Below this, MPI_Alloc_mem uses the heap: a mapping costs some ten microseconds. */
enum { SMALLEST_SHARED = 16 << 10 };

struct allocation {
    struct range range;
    bool shared;
    uint64_t offset;
};

static struct range_set allocations; /* Everything that free_mem may be given. */

/* Offsets are never used again: a freed range becomes a hole, which costs nothing. */
static struct shareable_address file = {.descriptor = -1};

static size_t page_bytes(void) {
    return (size_t)getpagesize();
}

static struct allocation *find(const void *address) {
    return (struct allocation *)ranges_find(&allocations, (uintptr_t)address, 1);
}

static void give_back(const struct allocation *allocation) {
    if (!allocation->shared) {
        free((void *)allocation->range.start);
        return;
    }
    munmap((void *)allocation->range.start, allocation->range.bytes);
    fallocate(file.descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
              (off_t)allocation->offset, (off_t)allocation->range.bytes);
}

static int remember(struct allocation allocation, void **base) {
    struct allocation *kept = allocate_bytes(sizeof *kept, "allocations");
    if (kept) *kept = allocation;
    if (!kept || ranges_add(&allocations, &kept->range)) {
        free(kept);
        give_back(&allocation);
        return SL_ERR_NO_MEM;
    }
    *base = (void *)allocation.range.start;
    return SL_SUCCESS;
}

/* False with errno set. A memfd promises pages that the host may not have, and growing it past the
 * file-size limit raises a signal, so both are checked first. */
static bool extend_file(size_t bytes) {
    struct sysinfo host;
    struct rlimit limit;
    struct stat status;
    if (sysinfo(&host) || getrlimit(RLIMIT_FSIZE, &limit)) return false;
    errno = ENOMEM;
    if (bytes / host.mem_unit > host.totalram + host.totalswap) return false;
    if (file.offset + bytes > limit.rlim_cur) shareable_trim(); /* A new file starts from 0. */
    errno = EFBIG;
    if (file.offset + bytes > limit.rlim_cur) return false;
    if (file.descriptor < 0) file.descriptor = memfd_create("sluice-memory", MFD_CLOEXEC);
    if (file.descriptor < 0 || fstat(file.descriptor, &status)) return false;
    file.pid = getpid();
    file.inode = status.st_ino;
    return !ftruncate(file.descriptor, (off_t)(file.offset + bytes));
}

/* `bytes` and `offset` are whole pages. MAP_FAILED with errno set. */
static char *map_aligned(int descriptor, uint64_t offset, size_t bytes, size_t alignment) {
    enum { ACCESS = PROT_READ | PROT_WRITE };
    if (alignment <= page_bytes())
        return mmap(NULL, bytes, ACCESS, MAP_SHARED, descriptor, (off_t)offset);
    char *room = mmap(NULL, bytes + alignment, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED) return room;
    size_t skipped = round_up((uintptr_t)room, alignment) - (uintptr_t)room;
    if (skipped) munmap(room, skipped);
    munmap(room + skipped + bytes, alignment - skipped);
    char *start =
        mmap(room + skipped, bytes, ACCESS, MAP_SHARED | MAP_FIXED, descriptor, (off_t)offset);
    if (start == MAP_FAILED) munmap(room + skipped, bytes);
    return start;
}

int shareable_allocate(size_t bytes, size_t alignment, void **base) {
    bytes = round_up(max_size(bytes, 1), page_bytes());
    char *start = extend_file(bytes) ? map_aligned(file.descriptor, file.offset, bytes, alignment)
                                     : MAP_FAILED;
    if (start == MAP_FAILED)
        return FAIL(SL_ERR_NO_MEM, "cannot have %zu bytes of shared memory: %s", bytes,
                    strerror(errno));
    struct allocation allocation = {{(uintptr_t)start, bytes}, true, file.offset};
    file.offset += bytes;
    return remember(allocation, base);
}

struct shareable_address shareable_locate(const void *base, size_t bytes) {
    const struct allocation *allocation = find(base);
    if (!allocation || !allocation->shared) return (struct shareable_address){0};
    size_t skipped = (uintptr_t)base - allocation->range.start;
    if (bytes > allocation->range.bytes - skipped) return (struct shareable_address){0};
    struct shareable_address address = file;
    address.offset = allocation->offset + skipped;
    return address;
}

void *shareable_map(const struct shareable_address *address, size_t bytes, size_t alignment) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", address->pid, address->descriptor);
    struct stat status;
    errno = ENOENT;
    bool same = !stat(path, &status) && status.st_ino == address->inode && !status.st_nlink;
    int descriptor = same ? open(path, O_RDWR | O_CLOEXEC) : -1;
    size_t skipped = address->offset % page_bytes();
    char *start = descriptor < 0 ? MAP_FAILED
                                 : map_aligned(descriptor, address->offset - skipped,
                                               round_up(skipped + max_size(bytes, 1), page_bytes()),
                                               alignment);
    if (start == MAP_FAILED)
        error_record("cannot map %zu bytes of %s: %s", bytes, path, strerror(errno));
    if (descriptor >= 0) close(descriptor);
    return start == MAP_FAILED ? NULL : start + skipped;
}

void shareable_unmap(void *base, size_t bytes) {
    size_t skipped = (uintptr_t)base % page_bytes();
    munmap((char *)base - skipped, skipped + max_size(bytes, 1));
}

void shareable_trim(void) {
    if (allocations.root || file.descriptor < 0) return;
    close(file.descriptor);
    file = (struct shareable_address){.descriptor = -1};
}

int alignment_asked(const struct info *info, size_t *alignment) {
    static const char key[] = "mpi_minimum_memory_alignment";
    const char *text = info_lookup(info, key);
    int64_t asked = 0;
    if ((text && !info_number(info, key, 10, &asked)) || asked < 0 || (asked & (asked - 1)))
        return FAIL(SL_ERR_INFO_VALUE, "%s is \"%s\"; it must be a power of two", key, text);
    *alignment = max_size((size_t)asked, CACHE_LINE);
    return SL_SUCCESS;
}

int alloc_mem(int64_t size, const struct info *info, void **base) {
    if (size < 0) return FAIL(SL_ERR_ARG, "size is %lld; it must not be negative", (long long)size);
    size_t alignment, bytes = max_size((size_t)size, 1);
    int error = alignment_asked(info, &alignment);
    if (error) return error;
    if (bytes >= SMALLEST_SHARED && !shareable_allocate(bytes, alignment, base)) return SL_SUCCESS;
    void *memory;
    if (posix_memalign(&memory, alignment, bytes))
        return FAIL(SL_ERR_NO_MEM, "out of memory for %zu bytes", bytes);
    return remember((struct allocation){.range = {(uintptr_t)memory, bytes}}, base);
}

int free_mem(void *base) {
    if (!base) return SL_SUCCESS;
    struct allocation *allocation = find(base);
    if (!allocation || allocation->range.start != (uintptr_t)base)
        return FAIL(SL_ERR_BASE, "%p did not come from MPI_Alloc_mem, or was freed already", base);
    ranges_remove(&allocations, &allocation->range);
    give_back(allocation);
    free(allocation);
    return SL_SUCCESS;
}
