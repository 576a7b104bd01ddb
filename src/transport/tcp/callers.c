/* Accepts calls. Callers that have yet to prove themselves are few and short-lived, since the
 * oldest makes way for the newest. A rank that is dropped by mistake calls again. */
#include "base/error.h"
#include "base/memory.h"
#include "base/settings.h"
#include "base/stopwatch.h"
#include "transport/tcp/route.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

enum { LISTENERS_MAX = ADDRESSES_MAX + 1, SECONDS_TO_PROVE = 10 };

/* Those that have said a valid hello wait apart, so that no flood of strangers displaces them. */
static struct room {
    struct list callers;
    int count, capacity;
} strangers = {LIST_INIT(strangers.callers), 0, 32}, greeted = {LIST_INIT(greeted.callers), 0, 128};

struct caller {
    struct watched watched;
    struct list queue;
    struct room *room;
    int64_t since;
    struct handshake_state handshake;
};

static struct {
    struct watched listeners[LISTENERS_MAX];
    int listener_count;
    struct stopwatch starved; /* Of descriptors, since a call could last be taken. */
    bool paused;
} door;

static void leave_room(struct caller *caller) {
    list_remove(&caller->queue);
    caller->room->count--;
}

static void drop(struct caller *caller) {
    leave_room(caller);
    greeter_discard(&caller->watched);
    free(caller);
}

static struct caller *oldest(const struct room *room) {
    return room->count ? CONTAINER_OF(room->callers.next, struct caller, queue) : NULL;
}

static void enter_room(struct caller *caller, struct room *room) {
    if (room->count == room->capacity) drop(oldest(room));
    caller->room = room;
    caller->since = clock_nanoseconds();
    list_append(&room->callers, &caller->queue);
    room->count++;
}

bool callers_evict(void) {
    if (!strangers.count) return false;
    drop(oldest(&strangers));
    return true;
}

/* NULL if no such process may call. */
static const uint8_t *key_for(const struct greeting *greeting) {
    int rank = process_rank(greeting->caller);
    if (process_job(greeting->caller) != job.id) return keys_find((uint32_t)greeting->key_number);
    return rank >= 0 && rank < job.size && rank != job.rank ? job.secret : NULL;
}

static bool answer_hello(struct caller *caller) {
    struct handshake_state *handshake = &caller->handshake;
    const uint8_t *key = key_for(&handshake->incoming);
    if (!key || !handshake_accept(handshake, GREETING_HELLO, key)) {
        /* So that a rank that has the wrong address knows not to try it again. */
        static const struct greeting refusal;
        send(caller->watched.socket, &refusal, sizeof refusal, MSG_NOSIGNAL);
        return false;
    }
    leave_room(caller);
    enter_room(caller, &greeted);
    return handshake_send(handshake, caller->watched.socket, GREETING_CHALLENGE, key);
}

/* When two processes call each other at once, the lower one's call wins. */
static void answer_proof(struct caller *caller) {
    struct handshake_state *handshake = &caller->handshake;
    process_id process = handshake->agreed.caller;
    const uint8_t *key = key_for(&handshake->agreed);
    struct route *route = route_find(process);
    int socket = caller->watched.socket;
    if (!key || !handshake_accept(handshake, GREETING_PROOF, key) ||
        (route && (route->socket >= 0 || (route->dial && handshake->agreed.callee < process))) ||
        !handshake_send(handshake, socket, GREETING_WELCOME, key))
        return;
    greeter_watch(&caller->watched, 0);
    caller->watched.socket = -1;
    route_connected(route ? route : route_new(process), socket);
}

static void caller_ready(struct watched *watched) {
    struct caller *caller = CONTAINER_OF(watched, struct caller, watched);
    int error = handshake_receive(&caller->handshake, watched->socket);
    if (error == EAGAIN) return;
    if (!error && caller->room == &greeted)
        answer_proof(caller);
    else if (!error && answer_hello(caller))
        return;
    drop(caller);
}

static void set_paused(bool paused) {
    door.paused = paused;
    for (int index = 0; index < door.listener_count; index++)
        greeter_watch(&door.listeners[index], paused ? 0 : EPOLLIN);
}

static void starve(void) {
    if (stopwatch_read(&door.starved, LONGEST_TICK) >= settings.tcp_timeout * SECOND)
        fatal("no descriptor is free for another rank's connection; raise `ulimit -n`");
    set_paused(true);
}

static void take_call(struct watched *listener) {
    int socket = accept4(listener->socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (socket < 0 && (errno == EMFILE || errno == ENFILE) && !callers_evict()) starve();
    greeter_start_ticking();
    if (socket < 0) return;
    door.starved = (struct stopwatch){0};
    socket_prepare(socket);
    struct caller *caller = must_have(allocate(1, sizeof *caller, "connections"));
    caller->watched = (struct watched){socket, caller_ready};
    handshake_begin(&caller->handshake, 0, process_of(job.id, job.rank));
    enter_room(caller, &strangers);
    greeter_watch(&caller->watched, EPOLLIN);
    caller_ready(&caller->watched);
}

void callers_listen(int listener) {
    door.listeners[door.listener_count++] = (struct watched){listener, take_call};
    set_paused(false);
}

void callers_stop_listening(void) {
    for (int index = 0; index < door.listener_count; index++) {
        shutdown(door.listeners[index].socket, SHUT_RDWR); /* Or it lives on in a forked child. */
        greeter_discard(&door.listeners[index]);
    }
    memset(&door, 0, sizeof door);
}

static void drop_those_before(int64_t time) {
    struct room *rooms[] = {&strangers, &greeted};
    for (size_t index = 0; index < COUNT_OF(rooms); index++)
        LIST_FOR_EACH (node, &rooms[index]->callers) {
            struct caller *caller = CONTAINER_OF(node, struct caller, queue);
            if (caller->since < time) drop(caller);
        }
}

bool callers_tick(int64_t now) {
    if (door.paused) set_paused(false);
    drop_those_before(now - (int64_t)SECONDS_TO_PROVE * SECOND);
    return strangers.count || greeted.count;
}

void callers_close(void) {
    drop_those_before(INT64_MAX);
    callers_stop_listening();
}
