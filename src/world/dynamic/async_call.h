/* A blocking call that runs on a thread of its own, so that the engine goes on polling. Its end
 * wakes any wait. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

struct async_call {
    pthread_t thread;
    void (*run)(struct async_call *call);
    atomic_bool done;
};

void async_call_start(struct async_call *call, const char *name, void (*run)(struct async_call *));

/* Polls until it is done, and joins its thread. */
void async_call_await(struct async_call *call);

/* Before the engine closes. Such calls may go on, and are then joined with pthread_join. */
void async_calls_stop_waking(void);
