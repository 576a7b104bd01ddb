/* Included ahead of each file of src/coll. It gives the model machine everything that takes time:
 * copies, combining, messages, and the loads and stores by which outboxes are handed over. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <string.h>

void model_copy(void *to, const void *from, size_t bytes);
void model_load(const volatile void *word, memory_order order);
void model_store(const volatile void *word);

#define memcpy model_copy
#define memmove model_copy
#undef atomic_load_explicit
#undef atomic_store_explicit
#define atomic_load_explicit(word, order) (model_load(word, order), *(word))
#define atomic_store_explicit(word, value, order) (model_store(word), *(word) = (value))

#define buffer_copy model_buffer_copy
#define copy_from_peer model_copy_from_peer
#define copy_for_peer model_copy_for_peer
#define reducer_combine_packed model_combine
#define p2p_isend model_isend
#define p2p_irecv model_irecv
#define segment_allocate model_allocate
#define segment_prefault model_prefault
#define host_reaches model_reaches
#define waiters_join model_join
#define waiters_wake_each model_wake

#include "engine/engine.h"
#include "engine/wait.h"

void model_wait(void);

#define wait_begin_for(...) ((struct wait){0})
#define wait_step(wait) model_wait()
#define wait_end(wait) (void)(wait)
#define wait_may_watch(endpoint) false
#define engine_poll(endpoint) (void)(endpoint)
