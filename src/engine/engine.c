#include "engine/engine.h"

#include "base/constants.h"
#include "base/deferred.h"
#include "base/error.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "engine/deaths.h"
#include "engine/events.h"
#include "engine/helper.h"
#include "engine/roster.h"
#include "engine/state.h"
#include "engine/wait.h"
#include "host/segment.h"
#include "transport/blame.h"

#include <assert.h>
#include <time.h>

/* How often a poller looks after the other endpoints. Under threads, a look takes a cache line from
 * each of their users. One that seems attended may only be sent from, so it gets some polls too. */
enum { POLLS_PER_LOOK = 8, THREADED_POLLS_PER_LOOK = 64, POLLS_PER_INTRUSION = 4096 };

struct endpoint endpoints[ENDPOINTS] = {{.peers.all = LIST_INIT(endpoints->peers.all)}};
atomic_uint endpoints_in_use = 1;
struct events events;

static struct link *link_to(int endpoint, process_id process) {
    return &peer_on_rail(peer_at(&endpoints[endpoint % ENDPOINTS], process), endpoint / ENDPOINTS)
                ->link;
}

static void peer_failed(struct link *link, const char *who_and_why) {
    if (death_explains(link->process, 3 * settings.host_timeout)) return;
    struct timespec grace = {.tv_sec = LAUNCHER_GRACE_SECONDS};
    while (nanosleep(&grace, &grace)) {
    }
    fatal("lost the connection to %s", who_and_why);
}

static const struct transport_host host = {.peer_failed = peer_failed,
                                           .link_to = link_to,
                                           .introduce = introduction_send,
                                           .needs_polling = helper_flush_later,
                                           .needs_polling_soon = helper_flush_soon};

void peer_lost(struct peer *peer, const char *cause) {
    char name[PROCESS_TEXT];
    link_fail(&host, &peer->link, "%s: %s", process_describe(peer->link.process, "", name), cause);
}

static void endpoint_open(int number) {
    struct endpoint *endpoint = &endpoints[number];
    endpoint->number = number;
    list_init(&endpoint->peers.all);
    list_init(&endpoint->tasks);
    wait_open(endpoint);
}

struct endpoint *engine_use_endpoint(int number) {
    if (!(endpoints_in_use >> number & 1)) {
        endpoint_open(number);
        transports_open_endpoint(number);
        lock_add_endpoint(&endpoints[number]);
        events.endpoint_opened(&endpoints[number]);
        deaths_apply(&endpoints[number]);
        segment_wake(job.local_rank); /* A thread that sleeps has to look after it too. */
    }
    return &endpoints[number];
}

int engine_open_network(const struct transport *network) {
    int error = transports_add(network);
    return error ? error : watch_open();
}

int engine_open(void) {
    int error = segment_open();
    if (error) return error;
    endpoint_open(0);
    packet_handlers[PACKET_INTRODUCTION] = introduction_arrived;
    error = transports_open(&host);
    if (error) return error;
    /* A rank that left relayed packets unread would hold up others behind them. */
    if (networks.relaying) helper_duty_begin(FIRST_ENDPOINT);
    return networks.count ? watch_open() : SL_SUCCESS;
}

bool engine_is_busy(void) {
    FOR_EACH_ENDPOINT (endpoint)
        if (transports_busy(endpoint->number)) return true;
    return false;
}

void engine_flush(void) {
    struct wait wait = wait_begin(NULL);
    while (engine_is_busy() || transports_closing()) wait_step(&wait);
    wait_end(&wait);
}

void engine_close(void) {
    helper_stop();
    transports_begin_closing();
    engine_flush();
    deferred_run();
    watch_close();
    transports_close();
    segment_close();
    rosters_close();
    FOR_EACH_ENDPOINT (endpoint) {
        LIST_DRAIN (struct peer, peer, &endpoint->peers.all, all) peer_forget(peer);
        endpoint->stirred = false; /* There is no doorbell left to ring. */
    }
}

void task_wake(struct task *task) {
    assert(lock_holds(task->endpoint));
    if (list_empty(&task->queue)) list_append(&task->endpoint->tasks, &task->queue);
    task->endpoint->stirred = true;
}

/* Runs each task once. Those that come back wait behind the marker for the next poll. */
static NOINLINE bool run_tasks(struct endpoint *endpoint) {
    if (endpoint->running_tasks) return false; /* A step may call MPI, or let other threads in. */
    endpoint->running_tasks = true;
    bool moved = false;
    struct list marker, *tasks = &endpoint->tasks;
    list_append(tasks, &marker);
    while (tasks->next != &marker) {
        struct task *task = list_pop(tasks, offsetof(struct task, queue));
        enum task_state state = task->step(task);
        moved |= state != TASK_POLLING;
        if (state != TASK_BLOCKED && list_empty(&task->queue)) list_append(tasks, &task->queue);
    }
    list_remove(&marker);
    endpoint->running_tasks = false;
    endpoint->dealings += moved;
    return moved;
}

static ALWAYS_INLINE bool poll(struct endpoint *endpoint) {
    assert(lock_holds(endpoint));
    unsigned polls = atomic_load_explicit(&endpoint->polls, memory_order_relaxed);
    atomic_store_explicit(&endpoint->polls, polls + 1, memory_order_relaxed);
    bool moved = transports_poll(endpoint->number, true);
    if (UNLIKELY(!list_empty(&endpoint->tasks))) moved |= run_tasks(endpoint);
    endpoint->stirred |= moved;
    return moved;
}

NOINLINE bool engine_poll_each(unsigned bits) {
    bool moved = false;
    FOR_EACH_ENDPOINT_IN (endpoint, bits) moved |= poll(endpoint);
    if (LIKELY(!deferred_pending())) return moved;
    deferred_run();
    return true;
}

bool engine_is_attended(struct endpoint *endpoint) {
    unsigned calls = endpoint->calls, seen = endpoint->calls_seen;
    if (calls != seen) atomic_store_explicit(&endpoint->calls_seen, calls, memory_order_relaxed);
    return endpoint->pollers || calls != seen;
}

static NOINLINE bool look_after_others(struct endpoint *own) {
    unsigned others = endpoints_in_use & ~endpoint_bit(own), polls = own->polls;
    bool due = own->others_moved ||
               polls % (lock_is_threaded() ? THREADED_POLLS_PER_LOOK : POLLS_PER_LOOK) == 0;
    if (deferred_pending())
        lock_widen();
    else if (!due || !others)
        return false;
    if (lock_holds_all()) return own->others_moved = engine_poll_each(others);
    bool moved = false;
    FOR_EACH_ENDPOINT_IN (other, others)
        if ((!engine_is_attended(other) || polls % POLLS_PER_INTRUSION == 0) &&
            lock_try_instead(other))
            moved |= poll(other);
    lock_narrow(own);
    return own->others_moved = moved;
}

ALWAYS_INLINE bool engine_poll_one(struct endpoint *endpoint) {
    bool moved = poll(endpoint);
    if (UNLIKELY(engine_lock.divided)) moved |= look_after_others(endpoint);
    return moved;
}

bool engine_poll(struct endpoint *endpoint) {
    if (LIKELY(endpoint)) return engine_poll_one(endpoint);
    lock_widen();
    return engine_poll_each(endpoints_in_use);
}
