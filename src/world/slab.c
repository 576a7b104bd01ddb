#include "world/slab.h"

#include "base/error.h"
#include "base/memory.h"
#include "os/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

enum { SMALLEST_SLAB = 2 << 20, SLABS_OF_A_SIZE = 2, MOST_DOUBLINGS = 18 };

/* Offsets are never used again: a freed slab becomes a hole, which costs nothing. */
static struct slab_address file = {.descriptor = -1};
static struct list own_slabs = LIST_INIT(own_slabs);
static void *peers_slabs; /* A search tree, by address. */

static size_t page_bytes(void) {
    return (size_t)getpagesize();
}

/* NULL with errno set. */
static struct slab *map(const struct slab_address *address, int descriptor) {
    size_t bytes = address->bytes, slack = address->alignment - page_bytes();
    char *place = NULL;
    if (slack) {
        char *room = mmap(NULL, bytes + slack, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (room == MAP_FAILED) return NULL;
        size_t skipped = round_up((uintptr_t)room, address->alignment) - (uintptr_t)room;
        place = room + skipped;
        if (skipped) munmap(room, skipped);
        if (skipped < slack) munmap(place + bytes, slack - skipped);
    }
    struct slab *slab = allocate(1, sizeof *slab, "shared memory's books");
    char *start =
        !slab ? MAP_FAILED
              : mmap(place, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | (place ? MAP_FIXED : 0),
                     descriptor, (off_t)address->offset);
    if (start == MAP_FAILED) {
        if (place) munmap(place, bytes);
        free(slab);
        return NULL;
    }
    *slab = (struct slab){.address = *address, .start = start};
    return slab;
}

static void unmap(struct slab *slab) {
    munmap(slab->start, slab->address.bytes);
    buddy_clear(&slab->room);
    free(slab);
}

/* False with errno set. */
static bool extend_file(size_t bytes) {
    struct stat status;
    if (!file_size_is_allowed(file.offset + bytes)) slabs_trim(); /* A new file starts from 0. */
    if (!file_size_is_allowed(file.offset + bytes)) return false;
    if (file.descriptor < 0) file.descriptor = memfd_create("sluice-memory", MFD_CLOEXEC);
    if (file.descriptor < 0 || fstat(file.descriptor, &status)) return false;
    file.pid = getpid();
    file.inode = status.st_ino;
    return !ftruncate(file.descriptor, (off_t)(file.offset + bytes));
}

/* Without the file, nothing that a child frees can take its parent's pages away. */
static void part_from_parent(void) {
    LIST_FOR_EACH_ITEM (const struct slab, slab, &own_slabs, own) {
        if (slab->on_fork == CHILD_KEEPS_ITS_STORES && slab->address.pid == file.pid &&
            mmap(slab->start, slab->address.bytes, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, file.descriptor,
                 (off_t)slab->address.offset) == MAP_FAILED)
            warn_user("a forked child cannot map MPI_Alloc_mem's memory: %s", strerror(errno));
    }
    if (file.descriptor >= 0) close(file.descriptor);
    file = (struct slab_address){.descriptor = -1};
}

static struct slab *add_slab(size_t bytes, size_t alignment, enum on_fork on_fork) {
    static bool watches_forks;
    if (!watches_forks) watches_forks = !pthread_atfork(NULL, NULL, part_from_parent);
    if (!extend_file(bytes)) return NULL;
    file.bytes = bytes;
    file.alignment = alignment;
    struct slab *slab = map(&file, file.descriptor);
    if (!slab) return NULL;
    file.offset += bytes;
    slab->on_fork = on_fork;
    list_append(&own_slabs, &slab->own);
    return slab;
}

static void remove_slab(struct slab *slab) {
    list_remove(&slab->own);
    unmap(slab);
}

/* NULL if no slab has room, and the block would fill most of a new one. */
static struct slab *find_room(size_t bytes, size_t alignment, enum on_fork on_fork,
                              size_t *offset) {
    size_t slabs = 0;
    LIST_FOR_EACH_ITEM (struct slab, slab, &own_slabs, own) {
        if (slab->on_fork != on_fork) continue;
        if (slab->address.alignment >= alignment && buddy_take(&slab->room, bytes, offset))
            return slab;
        slabs++;
    }
    size_t slab_bytes = (size_t)SMALLEST_SLAB << min_size(slabs / SLABS_OF_A_SIZE, MOST_DOUBLINGS);
    struct slab *slab = NULL;
    for (; !slab && bytes <= slab_bytes / 2; slab_bytes /= 2) /* Smaller, if a ulimit is near. */
        slab = add_slab(slab_bytes, alignment, on_fork);
    if (!slab) return NULL;
    slab->room = (struct buddy){.bytes = slab->address.bytes, .smallest = page_bytes()};
    if (buddy_take(&slab->room, bytes, offset)) return slab;
    remove_slab(slab);
    return NULL;
}

char *slab_take(size_t bytes, size_t alignment, enum on_fork on_fork, struct slab **slab) {
    struct sysinfo host; /* A memfd promises pages that the host may not have. */
    errno = ENOMEM;
    if (sysinfo(&host) || bytes / host.mem_unit > host.totalram + host.totalswap) return NULL;
    size_t offset = 0;
    alignment = max_size(alignment, page_bytes());
    *slab = find_room(max_size(bytes, alignment), alignment, on_fork, &offset);
    if (!*slab) *slab = add_slab(round_up(bytes, page_bytes()), alignment, on_fork);
    if (!*slab) return NULL;
    (*slab)->users++;
    return (*slab)->start + offset;
}

void slab_return(struct slab *slab, char *block, size_t bytes, size_t alignment) {
    size_t offset = (size_t)(block - slab->start);
    /* By address, since that is what the networks' caches of registrations watch. A forked child
     * leaves its parent's pages alone. */
    if (file.descriptor >= 0 && slab->address.pid == file.pid)
        madvise(block, round_up(bytes, page_bytes()), MADV_REMOVE);
    if (--slab->users)
        buddy_return(&slab->room, offset, max_size(bytes, alignment));
    else
        remove_slab(slab);
}

void slabs_trim(void) {
    if (!list_empty(&own_slabs) || file.descriptor < 0) return;
    close(file.descriptor);
    file = (struct slab_address){.descriptor = -1};
}

static int compare(const void *left, const void *right) {
    return memcmp(left, right, sizeof(struct slab_address));
}

static struct slab *map_peers(const struct slab_address *address) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", address->pid, address->descriptor);
    struct stat status;
    errno = ENOENT;
    bool same = !stat(path, &status) && status.st_ino == address->inode && !status.st_nlink;
    int descriptor = same ? open(path, O_RDWR | O_CLOEXEC) : -1;
    struct slab *slab = descriptor < 0 ? NULL : map(address, descriptor);
    if (slab && !tsearch(slab, &peers_slabs, compare)) {
        unmap(slab);
        slab = NULL;
    }
    if (!slab)
        error_record("cannot map %zu bytes of %s: %s", (size_t)address->bytes, path,
                     strerror(errno));
    if (descriptor >= 0) close(descriptor);
    return slab;
}

char *slab_map(const struct slab_address *address) {
    struct slab **known = tfind(address, &peers_slabs, compare);
    struct slab *slab = known ? *known : map_peers(address);
    if (!slab) return NULL;
    slab->users++;
    return slab->start;
}

void slab_unmap(const struct slab_address *address) {
    struct slab *slab = *(struct slab **)tfind(address, &peers_slabs, compare);
    if (--slab->users) return;
    tdelete(address, &peers_slabs, compare);
    unmap(slab);
}
