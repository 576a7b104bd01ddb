#include "engine/engine.h"

#include "base/constants.h"
#include "engine/helper.h"
#include "engine/state.h"
#include "engine/wait.h"
#include "transport/burst.h"
#include "transport/directory.h"
#include "transport/fabric/fabric.h"
#include "transport/router/router.h"
#include "transport/shm/shm.h"
#include "transport/tcp/tcp.h"
#include "transport/verbs/verbs.h"

struct engine engine;

static struct list runnable_tasks = LIST_INIT(runnable_tasks);

static struct link *link_to(process_id process) {
    return &peer_of(process)->link;
}

static const struct transport_host host = {.link_to = link_to,
                                           .needs_polling = helper_flush_later,
                                           .needs_polling_soon = helper_flush_soon};

int engine_open_network(const struct transport *network) {
    bool used = false;
    int error = network->open(&host, &used);
    if (error || !used) return error;
    engine.networks[engine.network_count++] = network;
    return watch_open();
}

/* A rank that left relayed packets unread would hold up others behind them. */
static int open_router(void) {
    int error = router_transport.open(&host, &engine.routed);
    if (!error && engine.routed) helper_duty_begin();
    return error;
}

int engine_open(void) {
    bool used;
    int error = shm_transport.open(&host, &used);
    if (error) return error;
    wait_open();
    struct thread_name name = thread_adoption_begin();
    error = engine_open_network(&fabric_transport);
    thread_adoption_end(name);
    if (!error) error = engine_open_network(&verbs_transport);
    if (!error) error = engine_open_network(&tcp_transport);
    if (error) return error;
    router_propose(verbs_direct_fits());
    error = directory_publish();
    return error ? error : open_router();
}

bool engine_transports_busy(void) {
    for (int index = 0; index < engine.network_count; index++)
        if (engine.networks[index]->busy()) return true;
    return shm_transport.busy();
}

void engine_flush(void) {
    struct wait wait = wait_begin(NULL);
    while (engine_transports_busy()) wait_step(&wait);
    wait_end(&wait);
}

void engine_close(void) {
    helper_stop();
    for (int index = 0; index < engine.network_count; index++)
        if (engine.networks[index]->begin_closing) engine.networks[index]->begin_closing();
    struct wait wait = wait_begin(NULL);
    if (engine.routed) router_finish();
    while (engine_transports_busy() || (engine.routed && router_transport.busy())) wait_step(&wait);
    wait_end(&wait);
    if (engine.routed) router_transport.close();
    watch_close();
    while (engine.network_count) engine.networks[--engine.network_count]->close();
    shm_transport.close();
    peers_close();
    engine.stirred = false; /* There is no doorbell left to ring. */
}

bool engine_poll_transports(void) {
    bool moved = shm_transport.poll();
    for (int index = 0; index < engine.network_count; index++)
        moved |= engine.networks[index]->poll();
    return moved;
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
    bool moved = engine_poll_transports();
    if (UNLIKELY(!list_empty(&runnable_tasks))) moved |= run_tasks();
    engine.stirred |= moved;
    return moved;
}
