#include "world/small_blocks.h"

#include <pthread.h>
#include <string.h>

/* What a fork may have to copy. */
enum { POOL_BYTES = 256 << 10 };

static struct {
    char *start;
    struct slab *slab;
    struct buddy room;
    size_t blocks, reach; /* No block has ended past the second. */
} pool = {.room = {.bytes = POOL_BYTES, .smallest = CACHE_LINE}};

static char at_fork[POOL_BYTES];

static void copy_for_child(void) {
    if (pool.reach) memcpy(at_fork, pool.start, pool.reach);
}

/* After the slabs' own handler, which has made the pages private. */
static void restore_in_child(void) {
    if (pool.reach) memcpy(pool.start, at_fork, pool.reach);
}

char *small_block_take(size_t bytes, struct slab **slab) {
    static bool watches_forks;
    if (!pool.start) pool.start = slab_take(POOL_BYTES, 1, CHILD_KEEPS_ITS_STORES, &pool.slab);
    if (pool.start && !watches_forks)
        watches_forks = !pthread_atfork(copy_for_child, NULL, restore_in_child);
    size_t offset;
    if (!pool.start || !watches_forks || !buddy_take(&pool.room, bytes, &offset)) return NULL;
    pool.blocks++;
    pool.reach = max_size(pool.reach, offset + bytes);
    *slab = pool.slab;
    return pool.start + offset;
}

bool small_block_return(char *block, size_t bytes) {
    size_t offset = (uintptr_t)block - (uintptr_t)pool.start;
    if (!pool.start || offset >= POOL_BYTES) return false;
    buddy_return(&pool.room, offset, bytes);
    pool.blocks--;
    return true;
}

void small_blocks_trim(void) {
    if (!pool.start || pool.blocks) return;
    slab_return(pool.slab, pool.start, POOL_BYTES, 1);
    buddy_clear(&pool.room);
    pool.start = NULL;
    pool.reach = 0;
}
