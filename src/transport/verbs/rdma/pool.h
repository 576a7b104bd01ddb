/* Registered buffers. */
#pragma once

#include "transport/verbs/rdma/library.h"

enum slot_use { SLOT_RECEIVE, SLOT_SEND, SLOT_RDMA, SLOT_DATAGRAM_RECEIVE, SLOT_DATAGRAM_SEND };

/* One buffer. Every work request holds one, and is known by its address. */
struct slot {
    struct slot *next;
    struct pool *pool;
    char *data;
    uint32_t key;
    uint8_t use;
    uint8_t queue;                 /* Whose queue pair a send or RDMA is on. */
    struct connection *connection; /* Of a send or RDMA. */
    struct {
        struct rdma *whole;
        size_t offset, bytes;
        struct ibv_mr *pinned; /* NULL if the data goes through the buffer. */
    } piece;
};

/* Zeroed memory that the device may use. */
struct area {
    struct area *next;
    struct ibv_mr *region;
    struct slot slots[];
};

/* Empty when zeroed. A pool of receive buffers has the queue that they are posted to. */
struct pool {
    struct verbs_endpoint *own;
    struct slot *free;
    struct area *areas;
    uint32_t free_count, total, buffer_bytes;
    uint8_t queue;
    struct ibv_srq *shared_queue;
    struct ibv_qp *queue_pair;
    struct connection *connection; /* For a per-peer queue. */
};

/* These return NULL or false, with errno set, if the memory cannot be had or locked. */
struct area *area_new(struct ibv_pd *domain, size_t slots, size_t bytes, int access);
bool pool_grow(struct pool *pool, uint32_t buffers, enum slot_use use);

void area_free(struct area *area);
void pool_destroy(struct pool *pool);

/* Posts all of the free buffers to the pool's queue. */
void pool_post_receives(struct pool *pool);

static inline struct slot *pool_take_slot(struct pool *pool) {
    struct slot *slot = pool->free;
    pool->free = slot->next;
    pool->free_count--;
    return slot;
}

static inline void slot_release(struct slot *slot) {
    slot->next = slot->pool->free;
    slot->pool->free = slot;
    slot->pool->free_count++;
}
