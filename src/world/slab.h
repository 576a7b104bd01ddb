/* The mappings behind shareable memory. The kernel allows a process some 65,000, so blocks share
 * them: the owner and its peers each map a slab once, whole, however many blocks they use in it.
 * Slabs grow with their number, which therefore grows with the logarithm of the memory.
 *
 * All of a process's slabs are ranges of one memfd, which the others open through /proc, so nothing
 * has a name that could be left behind. */
#pragma once

#include "base/buddy.h"
#include "base/list.h"

/* Tells another process on the host where a slab is. A `pid` of 0 says that there is none. */
struct slab_address {
    int32_t pid, descriptor;
    uint64_t inode; /* In another PID namespace, the same numbers name some other file. */
    uint64_t offset, bytes, alignment;
};

/* Where the stores of a forked child go. It reads its parent's in either case. */
enum on_fork { CHILD_SHARES, CHILD_KEEPS_ITS_STORES };

struct slab {
    struct slab_address address;
    char *start;
    size_t users; /* Its owner's blocks, or a peer's calls of slab_map. */
    struct list own;
    enum on_fork on_fork;
    struct buddy room; /* Of no bytes if the slab was made for one block, or is a peer's. */
};

/* Zeroed pages in one of this process's slabs. NULL with errno set. */
char *slab_take(size_t bytes, size_t alignment, enum on_fork on_fork, struct slab **slab);
void slab_return(struct slab *slab, char *block, size_t bytes, size_t alignment);

/* Where another process's slab starts here. NULL, with the cause recorded, if it cannot be had. */
char *slab_map(const struct slab_address *address);
void slab_unmap(const struct slab_address *address);

/* Closes the memfd if no slab is left in it. */
void slabs_trim(void);
