/* Shareable memory for MPI_Alloc_mem's small blocks, such as the counters and locks that windows
 * are made on. They lie together in one block of a slab, so they cost no system call and no whole
 * page. A forked child gets a copy of them, as it would of the heap. */
#pragma once

#include "world/slab.h"

enum { SMALL_BLOCK_MAX = (16 << 10) - 1 };

/* NULL if there is no room. Blocks are aligned to a cache line. */
char *small_block_take(size_t bytes, struct slab **slab);

/* False unless it is one. */
bool small_block_return(char *block, size_t bytes);

/* Gives their memory back if no block is left. */
void small_blocks_trim(void);
