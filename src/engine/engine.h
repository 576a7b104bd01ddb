/* The engine: opens the transports and polls them, with the tasks that ride on them. */
#pragma once

#include "engine/endpoint.h"

/* Call after boot_join. */
int engine_open(void);

/* Brings an endpoint into use, under all locks. */
struct endpoint *engine_use_endpoint(int number);

/* Adds a network to an open engine. A peer gets the first transport that attaches to it. */
struct transport;
int engine_open_network(const struct transport *network);

/* True while packets are waiting to leave. */
bool engine_is_busy(void);

/* Waits until they have left. */
void engine_flush(void);

/* The same, and then closes the transports. */
void engine_close(void);

/* Moves everything that can move without blocking: at this endpoint, and now and then at the
 * others, or with NULL at all. True if anything did. Other threads may get in meanwhile. */
bool engine_poll(struct endpoint *endpoint);

enum task_state {
    TASK_BLOCKED, /* Run again after task_wake. The answer of a finished task, too. */
    TASK_POLLING, /* Run again at every poll: it watches memory that a peer will write. That peer
                   * must call segment_wake, since this rank may fall asleep. */
    TASK_MOVING,  /* The same, and it got somewhere, so this rank should stay awake. */
};

/* Work that advances inside engine_poll, such as a nonblocking collective. A step may send,
 * receive, complete requests and, if it answers TASK_BLOCKED, free its task. It may widen the lock,
 * but not wait. */
struct task {
    struct list queue;
    struct endpoint *endpoint;
    enum task_state (*step)(struct task *task);
};

static inline void task_init(struct task *task, struct endpoint *endpoint,
                             enum task_state (*step)(struct task *)) {
    list_init(&task->queue);
    task->endpoint = endpoint;
    task->step = step;
}

/* Has the task run at the next poll. A task that is woken during its own step runs again. */
void task_wake(struct task *task);

/* Takes back a wake-up, for a task that is about to be freed. */
static inline void task_cancel(struct task *task) {
    list_remove(&task->queue);
}
