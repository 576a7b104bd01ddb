/* Accepts connections. Clients that have yet to prove themselves are few and short-lived, since the
 * oldest makes way for the newest. A rank that is dropped by mistake connects again. */
#include "base/error.h"
#include "base/memory.h"
#include "base/settings.h"
#include "base/stopwatch.h"
#include "transport/tcp/connector_private.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>

enum { LISTENERS_MAX = ADDRESSES_MAX + 1, SECONDS_TO_PROVE = 10 };

/* Those that have said a valid hello wait apart, so that no flood of others displaces them. */
static struct backlog {
    struct list clients;
    int count, capacity;
} anonymous = {LIST_INIT(anonymous.clients), 0, 32},
  identified = {LIST_INIT(identified.clients), 0, 128};

struct client {
    struct watched watched;
    struct list queue;
    struct backlog *backlog;
    int64_t since;
    struct handshake_state handshake;
};

static struct {
    struct watched listeners[LISTENERS_MAX];
    int listener_count;
    struct stopwatch starved; /* Of descriptors, since a client could last be accepted. */
    bool paused;
} listening;

static void leave_backlog(struct client *client) {
    list_remove(&client->queue);
    client->backlog->count--;
}

static void drop(struct client *client) {
    leave_backlog(client);
    connector_discard(&client->watched);
    free(client);
}

static bool drop_oldest(struct backlog *backlog) {
    struct client *oldest = LIST_FIRST(struct client, &backlog->clients, queue);
    if (oldest) drop(oldest);
    return oldest;
}

static void enter_backlog(struct client *client, struct backlog *backlog) {
    if (backlog->count == backlog->capacity) drop_oldest(backlog);
    client->backlog = backlog;
    client->since = clock_nanoseconds();
    list_append(&backlog->clients, &client->queue);
    backlog->count++;
}

bool accept_evict(void) {
    return drop_oldest(&anonymous);
}

/* NULL if no such process may connect. */
static const uint8_t *key_for(const struct handshake_message *message) {
    int rank = process_rank(message->client);
    if (message->endpoint >= (process_is_foreign(message->client) ? 1 : ENDPOINTS)) return NULL;
    if (process_is_foreign(message->client)) return keys_find(message->key_number);
    return rank >= 0 && rank < job.size && rank != job.rank ? job.secret : NULL;
}

static bool answer_hello(struct client *client) {
    struct handshake_state *handshake = &client->handshake;
    const uint8_t *key = key_for(&handshake->incoming);
    if (!key || !handshake_accept(handshake, HANDSHAKE_HELLO, key)) {
        /* So that a rank that has the wrong address knows not to try it again. */
        static const struct handshake_message refusal;
        send(client->watched.socket, &refusal, sizeof refusal, MSG_NOSIGNAL);
        return false;
    }
    leave_backlog(client);
    enter_backlog(client, &identified);
    return handshake_send(handshake, client->watched.socket, HANDSHAKE_CHALLENGE, key);
}

/* When two processes connect to each other at once, the lower one's connection wins. */
static void answer_proof(struct client *client) {
    struct handshake_state *handshake = &client->handshake;
    process_id process = handshake->agreed.client;
    const uint8_t *key = key_for(&handshake->agreed);
    int endpoint = (int)handshake->agreed.endpoint;
    struct connector_peer *peer = connector_find(endpoint, process);
    if (!key || !handshake_accept(handshake, HANDSHAKE_PROOF, key) ||
        (peer && (peer->socket >= 0 || (peer->dial && handshake->agreed.server < process))) ||
        !handshake_send(handshake, client->watched.socket, HANDSHAKE_WELCOME, key))
        return;
    connector_announce(peer ? peer : connector_new(endpoint, process),
                       connector_unwatch(&client->watched), NULL);
}

static void client_ready(struct watched *watched) {
    struct client *client = CONTAINER_OF(watched, struct client, watched);
    int error = handshake_receive(&client->handshake, watched->socket);
    if (error == EAGAIN) return;
    if (!error && client->backlog == &identified)
        answer_proof(client);
    else if (!error && answer_hello(client))
        return;
    drop(client);
}

static void set_paused(bool paused) {
    listening.paused = paused;
    for (int index = 0; index < listening.listener_count; index++)
        connector_watch(&listening.listeners[index], paused ? 0 : EPOLLIN);
}

static void starve(void) {
    if (stopwatch_read(&listening.starved, LONGEST_TICK) >= settings.tcp_timeout * SECOND)
        fatal("no descriptor is free for another rank's connection; raise `ulimit -n`");
    set_paused(true);
}

static void accept_client(struct watched *listener) {
    int socket = accept4(listener->socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (socket < 0 && (errno == EMFILE || errno == ENFILE) && !accept_evict()) starve();
    connector_start_ticking();
    if (socket < 0) return;
    listening.starved = (struct stopwatch){0};
    socket_prepare(socket);
    struct client *client = must_allocate(1, sizeof *client, "connections");
    client->watched = (struct watched){socket, client_ready};
    client->handshake.agreed.server = process_of(job.id, job.rank);
    enter_backlog(client, &anonymous);
    connector_watch(&client->watched, EPOLLIN);
    client_ready(&client->watched);
}

void accept_listen(int listener) {
    listening.listeners[listening.listener_count++] = (struct watched){listener, accept_client};
    set_paused(false);
}

void accept_stop_listening(void) {
    for (int index = 0; index < listening.listener_count; index++) {
        /* Or it lives on in a forked child. */
        shutdown(listening.listeners[index].socket, SHUT_RDWR);
        connector_discard(&listening.listeners[index]);
    }
    memset(&listening, 0, sizeof listening);
}

static void drop_those_before(int64_t time) {
    struct backlog *backlogs[] = {&anonymous, &identified};
    for (size_t index = 0; index < COUNT_OF(backlogs); index++)
        LIST_FOR_EACH_ITEM (struct client, client, &backlogs[index]->clients, queue)
            if (client->since < time) drop(client);
}

bool accept_tick(int64_t now) {
    if (listening.paused) set_paused(false);
    drop_those_before(now - (int64_t)SECONDS_TO_PROVE * SECOND);
    return anonymous.count || identified.count;
}

void accept_close(void) {
    drop_those_before(INT64_MAX);
    accept_stop_listening();
}
