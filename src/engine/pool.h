/* Recycles requests of one type. They keep their indexes, so taking one is a few instructions. */
#pragma once

#include "engine/request.h"

struct request_pool {
    struct request *spare; /* Chained through `listener`. */
    size_t request_bytes;
    void (*destroy)(struct object *object); /* Must end with pool_return. */
    struct pool_block *blocks;
    uint8_t endpoint;
};

/* False, with the cause recorded, if memory has run out. */
bool pool_refill(struct request_pool *pool);

/* Frees the pool, with any requests that the program never completed. */
void pool_close(struct request_pool *pool);

/* An active request with no status yet, or NULL. What follows the request is not initialised. */
static inline struct request *pool_take(struct request_pool *pool,
                                        const struct request_methods *methods, struct object *owner,
                                        struct peer *awaited) {
    if (UNLIKELY(!pool->spare) && !pool_refill(pool)) return NULL;
    struct request *request = pool->spare;
    assert(!request->object.references && !request->follower);
    assert(owner->endpoint == pool->endpoint && lock_holds(endpoint_of(owner)));
    pool->spare = request->listener;
    request->object.references = 1;
    request->state = REQUEST_ACTIVE;
    request->methods = methods;
    request->awaited = awaited;
    request->completed = NULL;
    request->owner = owner;
    object_retain(owner);
    return request;
}

static inline void pool_return(struct request_pool *pool, struct request *request) {
    assert(request->state == REQUEST_COMPLETE);
    request->listener = pool->spare;
    pool->spare = request;
    object_release(request->owner);
}

/* The request in use that a peer names by this index, or NULL. */
static inline struct request *pool_find(const struct request_pool *pool, uint32_t index) {
    struct object *object = object_at(OBJECT_REQUEST, index);
    return object && object->endpoint == pool->endpoint && object->destroy == pool->destroy &&
                   object->references
               ? (struct request *)object
               : NULL;
}
