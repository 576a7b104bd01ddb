/* Memory that other processes on the host can map. All of it is ranges of one memfd, which they
 * open through /proc, so nothing has a name that could be left behind. */
#pragma once

#include "base/compiler.h"

/* Tells another process on the host where some memory is. A `pid` of 0 says it is not shareable. */
struct shareable_address {
    int32_t pid, descriptor;
    uint64_t inode; /* In another PID namespace, the same numbers name some other file. */
    uint64_t offset;
};

/* Zeroed pages. Fails with SL_ERR_NO_MEM. Release them with free_mem. */
int shareable_allocate(size_t bytes, size_t alignment, void **base);

/* Where a range of this process's memory is, if it lies within one shareable allocation. */
struct shareable_address shareable_locate(const void *base, size_t bytes);

/* Maps another process's range, whose first page gets the alignment. NULL, with the cause recorded,
 * if that is not possible. */
void *shareable_map(const struct shareable_address *address, size_t bytes, size_t alignment);
void shareable_unmap(void *base, size_t bytes);

/* Closes the memfd if nothing is allocated from it. */
void shareable_trim(void);

/* The hint mpi_minimum_memory_alignment, or else a cache line. */
struct info;
int alignment_asked(const struct info *info, size_t *alignment);
