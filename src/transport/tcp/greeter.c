/* The greeter's thread and its table of routes. */
#include "base/error.h"
#include "base/memory.h"
#include "base/settings.h"
#include "os/thread.h"
#include "transport/tcp/route.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

atomic_bool greeter_has_news;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct list routes = LIST_INIT(routes), news_queue = LIST_INIT(news_queue);
static struct {
    pthread_t thread;
    int epoll, news_signal;
    struct watched timer;
    void *route_tree;
    bool ticking, stopping;
    int64_t next_check;
} greeter;

static int compare_routes(const void *first, const void *second) {
    process_id a = ((const struct route *)first)->process;
    process_id b = ((const struct route *)second)->process;
    return (a > b) - (a < b);
}

struct route *route_find(process_id process) {
    struct route **found =
        tfind(&(struct route){.process = process}, &greeter.route_tree, compare_routes);
    return found ? *found : NULL;
}

struct route *route_new(process_id process) {
    struct route *route = must_have(allocate(1, sizeof *route, "connections"));
    *route = (struct route){.process = process, .socket = -1};
    list_init(&route->news);
    list_append(&routes, &route->all);
    if (!tsearch(route, &greeter.route_tree, compare_routes)) fatal("no memory for connections");
    return route;
}

static void route_free(struct route *route) {
    dial_end(route);
    if (route->socket >= 0) close(route->socket);
    tdelete(route, &greeter.route_tree, compare_routes);
    list_remove(&route->all);
    list_remove(&route->news);
    free(route->failure);
    free(route);
}

static void announce(struct route *route, int socket, char *failure) {
    dial_end(route);
    free(route->failure);
    route->socket = socket;
    route->failure = failure;
    if (list_empty(&route->news)) list_append(&news_queue, &route->news);
    greeter_has_news = true;
    eventfd_write(greeter.news_signal, 1);
}

void route_connected(struct route *route, int socket) {
    announce(route, socket, NULL);
}

void route_failed(struct route *route, char *failure) {
    announce(route, -1, failure);
}

bool greeter_take_news(struct news *news) {
    pthread_mutex_lock(&mutex);
    bool any = !list_empty(&news_queue);
    if (any) {
        struct route *route = CONTAINER_OF(news_queue.next, struct route, news);
        *news = (struct news){route->process, route->socket, route->failure};
        route->failure = NULL;
        list_remove(&route->news);
        if (route->socket < 0) route_free(route);
    } else {
        greeter_has_news = false;
        eventfd_read(greeter.news_signal, &(eventfd_t){0});
    }
    pthread_mutex_unlock(&mutex);
    return any;
}

void greeter_watch(struct watched *watched, uint32_t events) {
    epoll_ctl(greeter.epoll, EPOLL_CTL_DEL, watched->socket, NULL);
    struct epoll_event event = {.events = events, .data.ptr = watched};
    if (events && epoll_ctl(greeter.epoll, EPOLL_CTL_ADD, watched->socket, &event))
        fatal("cannot watch a connection: %s", strerror(errno));
}

void greeter_discard(struct watched *watched) {
    if (watched->socket < 0) return;
    greeter_watch(watched, 0); /* Closing is not enough if the program has forked. */
    close(watched->socket);
    watched->socket = -1;
}

static void set_timer(int64_t nanoseconds) {
    struct itimerspec time = {.it_value = {nanoseconds / SECOND, nanoseconds % SECOND}};
    timerfd_settime(greeter.timer.socket, 0, &time, NULL);
}

void greeter_start_ticking(void) {
    if (!greeter.ticking) set_timer(GREETER_TICK);
    greeter.ticking = true;
}

static void check_routes(void) {
    LIST_FOR_EACH (node, &routes) {
        struct route *route = CONTAINER_OF(node, struct route, all);
        char name[PROCESS_TEXT];
        if (route->socket < 0 || !socket_is_cut_off(route->socket)) continue;
        if (process_job(route->process) == job.id)
            fatal("lost %s: its host has not answered for %d s (the setting tcp_timeout), so it is "
                  "down or the link is cut",
                  process_describe(route->process, "", name), (int)settings.tcp_timeout);
        shutdown(route->socket, SHUT_RDWR); /* The reader knows whether this guest is needed. */
    }
}

static void tick(struct watched *timer) {
    (void)timer;
    int64_t now = clock_nanoseconds(), period = (int64_t)socket_check_seconds() * SECOND;
    if (now >= greeter.next_check) {
        greeter.next_check = now + period;
        check_routes();
    }
    greeter.ticking = dials_tick(now);
    greeter.ticking |= callers_tick(now);
    set_timer(greeter.ticking ? GREETER_TICK : greeter.next_check - now);
}

/* An event is taken only under the mutex, and one at a time, so what it names still exists. */
static void *run(void *unused) {
    for (bool stopping = false; !stopping;) {
        struct epoll_event event;
        epoll_wait(greeter.epoll, &event, 1, -1);
        pthread_mutex_lock(&mutex);
        stopping = greeter.stopping;
        if (!stopping && epoll_wait(greeter.epoll, &event, 1, 0) > 0) {
            struct watched *watched = event.data.ptr;
            watched->ready(watched);
        }
        pthread_mutex_unlock(&mutex);
    }
    return unused;
}

int greeter_start(int *news_descriptor) {
    greeter.epoll = epoll_create1(EPOLL_CLOEXEC);
    greeter.news_signal = *news_descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    greeter.timer = (struct watched){timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), tick};
    if (greeter.epoll < 0 || greeter.news_signal < 0 || greeter.timer.socket < 0)
        return FAIL(SL_ERR_OTHER, "cannot start TCP: %s; check `ulimit -n`", strerror(errno));
    greeter_watch(&greeter.timer, EPOLLIN);
    set_timer((int64_t)socket_check_seconds() * SECOND);
    greeter.thread = thread_start("sluice-greeter", run);
    return SL_SUCCESS;
}

void greeter_stop(void) {
    pthread_mutex_lock(&mutex);
    greeter.stopping = true;
    set_timer(1);
    pthread_mutex_unlock(&mutex);
    pthread_join(greeter.thread, NULL);
    LIST_FOR_EACH (node, &routes) route_free(CONTAINER_OF(node, struct route, all));
    callers_close();
    keys_close();
    greeter_discard(&greeter.timer);
    close(greeter.news_signal);
    close(greeter.epoll);
    memset(&greeter, 0, sizeof greeter);
    greeter_has_news = false;
}

void greeter_listen(int listener) {
    pthread_mutex_lock(&mutex);
    callers_listen(listener);
    pthread_mutex_unlock(&mutex);
}

void greeter_stop_listening(void) {
    pthread_mutex_lock(&mutex);
    callers_stop_listening();
    pthread_mutex_unlock(&mutex);
}

void greeter_issue_key(uint32_t number, uint8_t key[CARD_KEY_BYTES]) {
    pthread_mutex_lock(&mutex);
    memcpy(key, keys_issue(number), CARD_KEY_BYTES);
    pthread_mutex_unlock(&mutex);
}

bool greeter_revoke_key(uint32_t number) {
    pthread_mutex_lock(&mutex);
    bool none_left = keys_revoke(number);
    pthread_mutex_unlock(&mutex);
    return none_left;
}

void greeter_dial(const struct card *card) {
    pthread_mutex_lock(&mutex);
    if (!route_find(card->process)) dial_begin(route_new(card->process), card);
    pthread_mutex_unlock(&mutex);
}

void greeter_hang_up(process_id process) {
    pthread_mutex_lock(&mutex);
    struct route *route = route_find(process);
    if (route) route_free(route);
    pthread_mutex_unlock(&mutex);
}
