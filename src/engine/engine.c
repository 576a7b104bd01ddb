#include "engine/engine.h"

#include "base/constants.h"
#include "base/error.h"
#include "engine/helper.h"
#include "engine/state.h"
#include "engine/wait.h"
#include "host/segment.h"
#include "transport/burst.h"
#include "transport/transports.h"

#include <time.h>

struct engine engine;

static struct list runnable_tasks = LIST_INIT(runnable_tasks);

static struct link *link_to(process_id process) {
    return &peer_of(process)->link;
}

static void peer_failed(struct link *link, const char *who_and_why) {
    (void)link;
    struct timespec grace = {.tv_sec = LAUNCHER_GRACE_SECONDS};
    while (nanosleep(&grace, &grace)) {
    }
    fatal("lost the connection to %s", who_and_why);
}

static const struct transport_host host = {.peer_failed = peer_failed,
                                           .link_to = link_to,
                                           .needs_polling = helper_flush_later,
                                           .needs_polling_soon = helper_flush_soon};

int engine_open_network(const struct transport *network) {
    int error = transports_add(network);
    return error ? error : watch_open();
}

int engine_open(void) {
    int error = segment_open();
    if (error) return error;
    wait_open();
    error = transports_open(&host);
    if (error) return error;
    /* A rank that left relayed packets unread would hold up others behind them. */
    if (networks.relaying) helper_duty_begin();
    return networks.count ? watch_open() : SL_SUCCESS;
}

static void wait_while(bool (*condition)(void)) {
    struct wait wait = wait_begin(NULL);
    while (condition()) wait_step(&wait);
    wait_end(&wait);
}

void engine_flush(void) {
    wait_while(transports_busy);
}

void engine_close(void) {
    helper_stop();
    transports_begin_closing();
    wait_while(transports_closing);
    watch_close();
    transports_close();
    segment_close();
    peers_close();
    engine.stirred = false; /* There is no doorbell left to ring. */
}

void task_wake(struct task *task) {
    if (list_empty(&task->queue)) list_append(&runnable_tasks, &task->queue);
    engine.stirred = true;
}

/* Runs each task once. Those that come back wait behind the marker for the next poll. */
static NOINLINE bool run_tasks(void) {
    static struct list marker;
    static bool running; /* A user's operation may call MPI from inside a step. */
    if (running) return false;
    running = true;
    bool moved = false;
    list_append(&runnable_tasks, &marker);
    while (runnable_tasks.next != &marker) {
        struct task *task = CONTAINER_OF(runnable_tasks.next, struct task, queue);
        list_remove(&task->queue);
        enum task_state state = task->step(task);
        moved |= state != TASK_POLLING;
        if (state != TASK_BLOCKED && list_empty(&task->queue))
            list_append(&runnable_tasks, &task->queue);
    }
    list_remove(&marker);
    running = false;
    peer_dealings += moved;
    return moved;
}

bool engine_poll(void) {
    unsigned polls = atomic_load_explicit(&engine.polls, memory_order_relaxed);
    atomic_store_explicit(&engine.polls, polls + 1, memory_order_relaxed);
    burst_polled();
    bool moved = transports_poll();
    if (UNLIKELY(!list_empty(&runnable_tasks))) moved |= run_tasks();
    engine.stirred |= moved;
    return moved;
}
