/* Blocks of memory that other processes on the host can map. */
#pragma once

#include "world/slab.h"

/* Tells another process on the host where some memory is. */
struct shareable_address {
    struct slab_address slab; /* A `pid` of 0 says that it is not shareable. */
    uint64_t offset;
};

/* Zeroed pages. Fails with SL_ERR_NO_MEM. Release them with free_mem. */
int shareable_allocate(size_t bytes, size_t alignment, enum on_fork on_fork, void **base);

/* Where a range of this process's memory is, if it lies within one shareable allocation. */
struct shareable_address shareable_locate(const void *base, size_t bytes);

/* Maps another process's memory, which keeps its alignment, until slab_unmap. NULL, with the cause
 * recorded, if that is not possible. */
void *shareable_map(const struct shareable_address *address);

/* The hint mpi_minimum_memory_alignment, or else a cache line. */
struct info;
int alignment_asked(const struct info *info, size_t *alignment);
