#include "base/error.h"
#include "transport/verbs/rdma/state.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { RECEIVES_PER_CALL = 32 };

struct area *area_new(struct ibv_pd *domain, size_t slots, size_t bytes, int access) {
    char *data = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED) return NULL;
    /* Or after a fork, an older kernel could leave the device with the child's pages. */
    madvise(data, bytes, MADV_DONTFORK);
    struct area *area = calloc(1, sizeof *area + slots * sizeof(struct slot));
    if (area && (area->region = ibv.reg_mr(domain, data, bytes, access))) return area;
    free(area);
    munmap(data, bytes);
    return NULL;
}

void area_free(struct area *area) {
    void *data = area->region->addr;
    size_t bytes = area->region->length;
    ibv.dereg_mr(area->region);
    munmap(data, bytes);
    free(area);
}

bool pool_grow(struct pool *pool, uint32_t buffers, enum slot_use use) {
    struct area *area = area_new(pool->own->domain, buffers,
                                 area_bytes(buffers, pool->buffer_bytes), IBV_ACCESS_LOCAL_WRITE);
    if (!area) return false;
    area->next = pool->areas;
    pool->areas = area;
    pool->total += buffers;
    for (size_t index = buffers; index--;) {
        area->slots[index] =
            (struct slot){.pool = pool,
                          .data = (char *)area->region->addr + index * pool->buffer_bytes,
                          .key = area->region->lkey,
                          .use = (uint8_t)use};
        slot_release(&area->slots[index]);
    }
    return true;
}

void pool_destroy(struct pool *pool) {
    for (struct area *area; (area = pool->areas);) {
        pool->areas = area->next;
        area_free(area);
    }
}

void pool_post_receives(struct pool *pool) {
    while (pool->free) {
        struct ibv_recv_wr requests[RECEIVES_PER_CALL], *first = NULL, *refused;
        struct ibv_sge places[RECEIVES_PER_CALL];
        for (int index = 0; index < RECEIVES_PER_CALL && pool->free; index++) {
            struct slot *slot = pool_take_slot(pool);
            places[index] = (struct ibv_sge){(uintptr_t)slot->data, pool->buffer_bytes, slot->key};
            requests[index] = (struct ibv_recv_wr){
                .wr_id = (uintptr_t)slot, .next = first, .sg_list = &places[index], .num_sge = 1};
            first = &requests[index];
        }
        int cause = pool->shared_queue ? ibv_post_srq_recv(pool->shared_queue, first, &refused)
                                       : ibv_post_recv(pool->queue_pair, first, &refused);
        if (cause) fatal("%s refused a receive buffer: %s", pool->own->port->name, strerror(cause));
    }
}
