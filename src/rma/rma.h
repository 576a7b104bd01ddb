/* One-sided communication: the calls. They check their own ranks, sizes and displacements. */
#pragma once

#include "comm/comm.h"
#include "datatype/op.h"
#include "engine/request.h"

/* It starts as a struct attribute_owner does. */
struct window;

/* `allocated` takes the address in the two flavours that allocate, and is otherwise NULL. */
int win_create(int flavor, void *base, int64_t size, int64_t unit, const struct info *info,
               struct comm *comm, void *allocated, struct window **created);
int win_free(struct window *window);

int win_attach(struct window *window, void *base, int64_t size);
int win_detach(struct window *window, const void *base);
int win_shared_query(struct window *window, int rank, int64_t *size, int64_t *unit, void *base);
int win_get_group(struct window *window, struct group **group);
int win_set_info(struct window *window, const struct info *info);
int win_get_info(struct window *window, struct info **info);
int win_set_name(struct window *window, const char *name);
int win_get_name(const struct window *window, const char **name);

/* `request` is NULL in the plain forms, and set in those that start with MPI_R. */
int win_put(const void *origin, int64_t count, struct datatype *type, int rank,
            int64_t displacement, int64_t target_count, struct datatype *target_type,
            struct window *window, struct request **request);
int win_get(void *origin, int64_t count, struct datatype *type, int rank, int64_t displacement,
            int64_t target_count, struct datatype *target_type, struct window *window,
            struct request **request);
int win_accumulate(const void *origin, int64_t count, struct datatype *type, int rank,
                   int64_t displacement, int64_t target_count, struct datatype *target_type,
                   struct op *op, struct window *window, struct request **request);
int win_get_accumulate(const void *origin, int64_t count, struct datatype *type, void *result,
                       int64_t result_count, struct datatype *result_type, int rank,
                       int64_t displacement, int64_t target_count, struct datatype *target_type,
                       struct op *op, struct window *window, struct request **request);
int win_fetch_and_op(const void *origin, void *result, struct datatype *type, int rank,
                     int64_t displacement, struct op *op, struct window *window);
int win_compare_and_swap(const void *origin, const void *compare, void *result,
                         struct datatype *type, int rank, int64_t displacement,
                         struct window *window);

int win_fence(int assertion, struct window *window);

int win_post(struct group *group, int assertion, struct window *window);
int win_start(struct group *group, int assertion, struct window *window);
int win_complete(struct window *window);
int win_wait(struct window *window);
int win_test(struct window *window, int *done);

int win_lock(int type, int rank, int assertion, struct window *window);
int win_unlock(int rank, struct window *window);
int win_lock_all(int assertion, struct window *window);
int win_unlock_all(struct window *window);
enum flush_kind { FLUSH_REMOTE, FLUSH_LOCAL };
int win_flush(enum flush_kind kind, int rank, struct window *window);
int win_flush_all(enum flush_kind kind, struct window *window);
int win_sync(struct window *window);
