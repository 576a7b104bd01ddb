/* A blocking call that runs on a thread of its own, so that the engine goes on polling. Its end
 * wakes any wait. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

struct errand {
    pthread_t thread;
    void (*run)(struct errand *errand);
    atomic_bool done;
};

void errand_start(struct errand *errand, const char *name, void (*run)(struct errand *));

/* Polls until it is done, and joins its thread. */
void errand_await(struct errand *errand);

/* Before the engine closes. Errands may go on, and are then joined with pthread_join. */
void errands_stop_waking(void);
