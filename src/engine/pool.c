#include "engine/pool.h"

#include "base/error.h"
#include "base/memory.h"

#include <stdlib.h>

enum { REQUESTS_PER_BLOCK = 32 };

struct pool_block {
    struct pool_block *next;
    size_t count;
    char requests[];
};

static struct request *request_in(const struct request_pool *pool, struct pool_block *block,
                                  size_t number) {
    return (struct request *)(block->requests + number * pool->request_bytes);
}

bool pool_refill(struct request_pool *pool) {
    struct pool_block *block =
        allocate(1, sizeof *block + REQUESTS_PER_BLOCK * pool->request_bytes, "requests");
    if (!block) {
        error_record("out of memory with %u requests alive; complete some before starting more",
                     object_tables[OBJECT_REQUEST].used);
        return false;
    }
    block->next = pool->blocks;
    pool->blocks = block;
    for (; block->count < REQUESTS_PER_BLOCK; block->count++) {
        struct request *request = request_in(pool, block, block->count);
        if (object_init(&request->object, OBJECT_REQUEST, pool->destroy)) break;
        request->object.references = 0;
        request->object.endpoint = pool->endpoint;
        request->listener = pool->spare;
        pool->spare = request;
    }
    return pool->spare;
}

void pool_close(struct request_pool *pool) {
    while (pool->blocks) {
        struct pool_block *block = pool->blocks;
        pool->blocks = block->next;
        for (size_t number = 0; number < block->count; number++)
            object_forget(&request_in(pool, block, number)->object);
        free(block);
    }
    pool->spare = NULL;
}
