/* The connector's thread and its table of peers. */
#include "base/error.h"
#include "base/memory.h"
#include "base/settings.h"
#include "base/tree.h"
#include "os/thread.h"
#include "transport/tcp/connector_private.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

atomic_bool connector_has_events[ENDPOINTS];
pthread_mutex_t connector_mutex = PTHREAD_MUTEX_INITIALIZER;

static struct list peers = LIST_INIT(peers);
static struct {
    pthread_t thread;
    int epoll;
    struct list events[ENDPOINTS];
    int event_signals[ENDPOINTS]; /* -1 until the endpoint is opened. */
    struct watched timer;
    void *peer_tree;
    bool ticking, stopping;
    int64_t next_check;
} connector;

/* No job has 2^28 ranks. */
static uint64_t key_of(int endpoint, process_id process) {
    return process ^ (uint64_t)endpoint << 28;
}

struct connector_peer *connector_find(int endpoint, process_id process) {
    return tree_find(&connector.peer_tree, key_of(endpoint, process));
}

struct connector_peer *connector_new(int endpoint, process_id process) {
    struct connector_peer *peer = must_allocate(1, sizeof *peer, "connections");
    *peer = (struct connector_peer){key_of(endpoint, process), endpoint, process, .socket = -1};
    list_init(&peer->event);
    list_append(&peers, &peer->all);
    if (!tsearch(peer, &connector.peer_tree, tree_compare)) fatal("no memory for connections");
    return peer;
}

static void forget(struct connector_peer *peer) {
    dial_end(peer);
    if (peer->socket >= 0) close(peer->socket);
    tdelete(peer, &connector.peer_tree, tree_compare);
    list_remove(&peer->all);
    list_remove(&peer->event);
    free(peer->failure);
    free(peer);
}

void connector_announce(struct connector_peer *peer, int socket, char *failure) {
    dial_end(peer);
    free(peer->failure);
    peer->socket = socket;
    peer->failure = failure;
    if (list_empty(&peer->event)) list_append(&connector.events[peer->endpoint], &peer->event);
    connector_has_events[peer->endpoint] = true;
    eventfd_write(connector.event_signals[peer->endpoint], 1);
}

int connector_open_endpoint(int endpoint) {
    pthread_mutex_lock(&connector_mutex);
    int signal = connector.event_signals[endpoint] = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    pthread_mutex_unlock(&connector_mutex);
    return signal;
}

bool connector_take_event(int endpoint, struct connector_event *event) {
    pthread_mutex_lock(&connector_mutex);
    struct connector_peer *peer =
        LIST_FIRST(struct connector_peer, &connector.events[endpoint], event);
    bool any = peer;
    if (any) {
        *event = (struct connector_event){peer->process, peer->socket, peer->failure};
        peer->failure = NULL;
        list_remove(&peer->event);
        if (peer->socket < 0) forget(peer);
    } else {
        connector_has_events[endpoint] = false;
        eventfd_read(connector.event_signals[endpoint], &(eventfd_t){0});
    }
    pthread_mutex_unlock(&connector_mutex);
    return any;
}

void connector_watch(struct watched *watched, uint32_t events) {
    epoll_ctl(connector.epoll, EPOLL_CTL_DEL, watched->socket, NULL);
    struct epoll_event event = {.events = events, .data.ptr = watched};
    if (events && epoll_ctl(connector.epoll, EPOLL_CTL_ADD, watched->socket, &event))
        fatal("cannot watch a connection: %s", strerror(errno));
}

int connector_unwatch(struct watched *watched) {
    int socket = watched->socket;
    connector_watch(watched, 0); /* Closing is not enough if the program has forked. */
    watched->socket = -1;
    return socket;
}

void connector_discard(struct watched *watched) {
    if (watched->socket >= 0) close(connector_unwatch(watched));
}

static void set_timer(int64_t nanoseconds) {
    struct itimerspec time = {.it_value = {nanoseconds / SECOND, nanoseconds % SECOND}};
    timerfd_settime(connector.timer.socket, 0, &time, NULL);
}

void connector_start_ticking(void) {
    if (!connector.ticking) set_timer(CONNECTOR_TICK);
    connector.ticking = true;
}

static void check_peers(void) {
    LIST_FOR_EACH_ITEM (struct connector_peer, peer, &peers, all) {
        char name[PROCESS_TEXT];
        if (peer->socket < 0 || !socket_is_cut_off(peer->socket)) continue;
        if (!process_is_foreign(peer->process) && !job.survives)
            fatal("lost %s: its host has not answered for %d s (the setting tcp_timeout), so it is "
                  "down or the link is cut",
                  process_describe(peer->process, "", name), (int)settings.tcp_timeout);
        shutdown(peer->socket, SHUT_RDWR); /* The reader knows whether the peer is needed. */
    }
}

static void tick(struct watched *timer) {
    (void)timer;
    int64_t now = clock_nanoseconds(), period = (int64_t)socket_check_seconds() * SECOND;
    if (now >= connector.next_check) {
        connector.next_check = now + period;
        check_peers();
    }
    connector.ticking = dials_tick(now);
    connector.ticking |= accept_tick(now);
    set_timer(connector.ticking ? CONNECTOR_TICK : connector.next_check - now);
}

/* An event is taken only under the mutex, and one at a time, so what it names still exists. */
static void *run(void *unused) {
    for (bool stopping = false; !stopping;) {
        struct epoll_event event;
        epoll_wait(connector.epoll, &event, 1, -1);
        pthread_mutex_lock(&connector_mutex);
        stopping = connector.stopping;
        if (!stopping && epoll_wait(connector.epoll, &event, 1, 0) > 0) {
            struct watched *watched = event.data.ptr;
            watched->ready(watched);
        }
        pthread_mutex_unlock(&connector_mutex);
    }
    return unused;
}

int connector_start(void) {
    for (int endpoint = 0; endpoint < ENDPOINTS; endpoint++) {
        list_init(&connector.events[endpoint]);
        connector.event_signals[endpoint] = -1;
    }
    connector.epoll = epoll_create1(EPOLL_CLOEXEC);
    connector.timer = (struct watched){timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), tick};
    if (connector.epoll < 0 || connector.timer.socket < 0)
        return FAIL(SL_ERR_OTHER, "cannot start TCP: %s; check `ulimit -n`", strerror(errno));
    connector_watch(&connector.timer, EPOLLIN);
    set_timer((int64_t)socket_check_seconds() * SECOND);
    connector.thread = thread_start("sluice-connect", run, NULL);
    return SL_SUCCESS;
}

void connector_stop_accepting(void) {
    pthread_mutex_lock(&connector_mutex);
    accept_close();
    pthread_mutex_unlock(&connector_mutex);
}

void connector_stop(void) {
    pthread_mutex_lock(&connector_mutex);
    connector.stopping = true;
    set_timer(1);
    pthread_mutex_unlock(&connector_mutex);
    pthread_join(connector.thread, NULL);
    LIST_FOR_EACH (node, &peers) forget(CONTAINER_OF(node, struct connector_peer, all));
    keys_close();
    connector_discard(&connector.timer);
    for (int endpoint = 0; endpoint < ENDPOINTS; endpoint++)
        if (connector.event_signals[endpoint] >= 0) close(connector.event_signals[endpoint]);
    close(connector.epoll);
}

void connector_dial(int endpoint, const struct contact *contact) {
    pthread_mutex_lock(&connector_mutex);
    if (!connector_find(endpoint, contact->process))
        dial_begin(connector_new(endpoint, contact->process), contact);
    pthread_mutex_unlock(&connector_mutex);
}

void connector_disconnect(int endpoint, process_id process) {
    pthread_mutex_lock(&connector_mutex);
    struct connector_peer *peer = connector_find(endpoint, process);
    if (peer) forget(peer);
    pthread_mutex_unlock(&connector_mutex);
}
