/* Opens, polls and closes the TCP transport. */
#include "transport/tcp/tcp.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/settings.h"
#include "base/text.h"
#include "os/descriptors.h"
#include "transport/tcp/connection.h"
#include "transport/tcp/connector.h"

#include <errno.h>
#include <linux/sockios.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    EVENTS_PER_POLL = 32,
    /* A connection becomes the favourite by being the only one to bring data this many times. */
    READS_TO_BE_FAVOURITE = 8,
    /* How often the others are looked at while there is a favourite. */
    OTHERS_INTERVAL = MICROSECOND,
};

const struct transport_host *tcp_host;

static struct tcp_endpoint *states[ENDPOINTS];
static bool expects_foreign, serves_own_job;

static const char *describe(const struct connection *connection, char text[PROCESS_TEXT]) {
    const struct contact *contact = connection->foreign.contact;
    return process_describe(connection->link->process, contact ? contact->host : "", text);
}

/* False if the job cannot do without the peer. */
static bool let_go(struct connection *connection, const char *cause) {
    if (!process_is_foreign(connection->link->process) ||
        connection->foreign.value == FOREIGN_NEEDED)
        return false;
    free(connection->foreign.loss);
    connection->foreign.loss = text_copy(cause);
    connection_close(connection);
    return true;
}

void connection_lost(struct connection *connection, const char *cause) {
    if (let_go(connection, cause)) return;
    char name[PROCESS_TEXT];
    link_fail(tcp_host, connection->link, "%s: %s", describe(connection, name), cause);
    connection_close(connection);
}

void connection_watch(struct connection *connection) {
    struct tcp_endpoint *tcp = connection->tcp;
    uint32_t events = 0;
    if (connection->state == OPEN)
        events = (connection == tcp->favourite ? 0 : EPOLLIN) | (connection->full ? EPOLLOUT : 0);
    if (events == connection->events) return;
    int change = !events ? EPOLL_CTL_DEL : connection->events ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
    struct epoll_event event = {.events = events, .data.ptr = connection};
    if (epoll_ctl(tcp->epoll, change, connection->socket, &event))
        fatal("cannot watch a connection: %s", strerror(errno));
    tcp->watched += (size_t)(change == EPOLL_CTL_ADD) - (change == EPOLL_CTL_DEL);
    connection->events = events;
}

static void set_favourite(struct tcp_endpoint *tcp, struct connection *connection) {
    struct connection *old = tcp->favourite;
    tcp->favourite = connection;
    tcp->streak = 0;
    if (old) connection_watch(old);
    if (connection) connection_watch(connection);
}

void connection_dial(struct connection *connection) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* For this host's addresses. */
    struct contact contact;
    pthread_mutex_lock(&mutex);
    if (!process_is_foreign(connection->link->process))
        contact_of_rank(process_rank(connection->link->process), &contact);
    else if (connection->foreign.contact)
        contact = *connection->foreign.contact;
    else
        fatal("this process was never told how to reach a process of another job");
    contact_choose_addresses(&contact);
    pthread_mutex_unlock(&mutex);
    connection->state = DIALLING;
    connection->foreign.has_new_contact = false;
    connector_dial(connection->tcp->number, &contact);
}

void connection_close(struct connection *connection) {
    struct tcp_endpoint *tcp = connection->tcp;
    connection->state = CLOSED;
    if (connection == tcp->favourite) set_favourite(tcp, NULL);
    connection_watch(connection);
    connector_disconnect(tcp->number, connection->link->process);
    tcp_flush_later(connection);
}

void connection_free(struct connection *connection) {
    struct tcp_endpoint *tcp = connection->tcp;
    if (connection == tcp->last_read) tcp->last_read = NULL;
    list_remove(&connection->all);
    list_remove(&connection->unflushed);
    list_remove(&connection->foreign.all);
    free(connection->foreign.contact);
    free(connection->foreign.loss);
    free(connection);
}

static NOINLINE bool take_events(struct tcp_endpoint *tcp) {
    bool any = false;
    for (struct connector_event event; connector_take_event(tcp->number, &event); any = true) {
        struct connection *connection = tcp_host->link_to(tcp->number, event.process)->state;
        char name[PROCESS_TEXT];
        if (connection->link->failed) {
            connection_close(connection);
        } else if (event.socket >= 0) {
            connection->state = OPEN;
            connection->socket = event.socket;
            connection->foreign.refused = false;
            connection_watch(connection);
            tcp_flush_later(connection);
        } else if (connection->foreign.has_new_contact) {
            connection_dial(connection);
        } else if (let_go(connection, event.failure)) {
            connection->foreign.refused = connection->foreign.contact->key_number != MEMBERS_KEY;
        } else if (job.survives) {
            connection_lost(connection, event.failure);
        } else if (process_is_foreign(event.process) && tcp_drop_tokens(connection)) {
            /* It may have finalised, and the program sent it nothing. */
            connection->state = UNUSED;
        } else {
            fatal("cannot reach %s; tried %s. Check for a firewall, or choose a network with the "
                  "setting tcp_include",
                  describe(connection, name), event.failure);
        }
        free(event.failure);
    }
    return any;
}

static bool read_and_rank(struct connection *connection) {
    struct tcp_endpoint *tcp = connection->tcp;
    if (!tcp_read(connection)) return false;
    tcp->streak = connection == tcp->last_read ? tcp->streak + (tcp->streak < INT32_MAX) : 1;
    tcp->last_read = connection;
    if (tcp->streak >= READS_TO_BE_FAVOURITE && connection != tcp->favourite &&
        connection->state == OPEN)
        set_favourite(tcp, connection);
    return true;
}

static bool poll_others(struct tcp_endpoint *tcp) {
    if (tcp->favourite) {
        int64_t now = clock_nanoseconds();
        if (now < tcp->next_look) return false;
        tcp->next_look = now + OTHERS_INTERVAL;
    }
    struct epoll_event events[EVENTS_PER_POLL];
    int count = epoll_wait(tcp->epoll, events, EVENTS_PER_POLL, 0);
    bool moved = false;
    for (int index = 0; index < count; index++) {
        struct connection *connection = events[index].data.ptr;
        if (!connection) continue; /* The connector's events. */
        if (events[index].events & ~(uint32_t)EPOLLOUT) moved |= read_and_rank(connection);
        if (events[index].events & EPOLLOUT) {
            connection->full = false;
            connection_watch(connection);
            tcp_flush_later(connection);
        }
    }
    return moved;
}

static bool poll_transport(int endpoint) {
    struct tcp_endpoint *tcp = states[endpoint];
    tcp->gathering = true;
    bool moved =
        UNLIKELY(atomic_load_explicit(&connector_has_events[endpoint], memory_order_relaxed)) &&
        take_events(tcp);
    if (tcp->favourite) moved |= read_and_rank(tcp->favourite);
    if (tcp->watched) moved |= poll_others(tcp);
    return tcp_flush(tcp) || moved;
}

static void abandon(struct link *link) {
    struct connection *connection = link->state;
    link->failed = true;
    tcp_read(connection);
    connection_close(connection);
    reassembly_cut(&connection->in);
}

static bool busy(int endpoint) {
    return states[endpoint]->unfinished;
}

/* The engine asks before each sleep, and then epoll has to cover every connection. */
static int descriptor(int endpoint) {
    set_favourite(states[endpoint], NULL);
    return states[endpoint]->epoll;
}

static bool attach(struct link *link) {
    if (process_job(link->process) == job.id && !serves_own_job) return false;
    struct connection *connection = must_allocate(1, sizeof *connection, "connections");
    connection->link = link;
    connection->tcp = states[link->endpoint];
    list_init(&connection->queue);
    list_init(&connection->unflushed);
    list_append(&connection->tcp->connections, &connection->all);
    list_init(&connection->foreign.all);
    if (process_is_foreign(connection->link->process))
        list_append(&tcp_foreign_peers, &connection->foreign.all);
    link->state = connection;
    link->eager_limit = settings.tcp_eager_limit;
    return true;
}

const struct transport *foreign_network(void) {
    expects_foreign = true;
    return tcp_host ? NULL : &tcp_transport;
}

static bool open_endpoint(int number) {
    descriptors_allow_for_peers(job.size);
    struct tcp_endpoint *tcp = states[number] = must_allocate_bytes(sizeof *tcp, "TCP's buffers");
    memset(tcp, 0, offsetof(struct tcp_endpoint, inbox));
    tcp->number = number;
    list_init(&tcp->connections);
    list_init(&tcp->unflushed);
    tcp->epoll = epoll_create1(EPOLL_CLOEXEC);
    if (epoll_ctl(tcp->epoll, EPOLL_CTL_ADD, connector_open_endpoint(number),
                  &(struct epoll_event){.events = EPOLLIN}))
        fatal("no descriptor is free to start TCP with; raise `ulimit -n`");
    return true;
}

static int open_transport(const struct transport_host *host, bool *used) {
    serves_own_job = !expects_foreign && transport_is_needed("tcp");
    *used = serves_own_job || expects_foreign;
    if (!*used) return SL_SUCCESS;
    int error = connector_start();
    if (error) return error;
    tcp_host = host;
    open_endpoint(0);
    return serves_own_job ? contacts_publish() : SL_SUCCESS;
}

/* Throws away what has arrived, and waits a little for more. False once the peer has closed. */
static bool discard_input(int socket) {
    enum { PATIENCE_MILLISECONDS = 2 };
    poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, PATIENCE_MILLISECONDS);
    char scrap[4096];
    ssize_t got = recv(socket, scrap, sizeof scrap, 0);
    return got > 0 || (got < 0 && errno == EAGAIN);
}

static void say_goodbye(int socket) {
    union frame goodbye = {.kind = FRAME_GOODBYE};
    for (size_t done = 0; done < sizeof goodbye;) {
        ssize_t sent = send(socket, (char *)&goodbye + done, sizeof goodbye - done, MSG_NOSIGNAL);
        if (sent > 0)
            done += (size_t)sent;
        else if (errno != EAGAIN || !discard_input(socket))
            return;
    }
    shutdown(socket, SHUT_WR);
}

/* Bytes that reach a closed socket make the kernel drop what it has yet to deliver. */
static void await_delivery(int socket) {
    int unacknowledged;
    while (!ioctl(socket, SIOCOUTQ, &unacknowledged) && unacknowledged && discard_input(socket)) {
    }
}

static void begin_closing_endpoint(struct tcp_endpoint *tcp) {
    take_events(tcp);
    LIST_FOR_EACH_ITEM (struct connection, connection, &tcp->connections, all)
        if (connection->state == OPEN) say_goodbye(connection->socket);
}

static void close_endpoint(struct tcp_endpoint *tcp) {
    LIST_FOR_EACH_ITEM (struct connection, connection, &tcp->connections, all) {
        if (connection->state == OPEN) await_delivery(connection->socket);
        connection_free(connection);
    }
    close(tcp->epoll);
    free(tcp);
}

static void close_transport(void) {
    connector_stop_accepting(); /* A later client would get no goodbye. */
    for (int number = 0; number < ENDPOINTS; number++)
        if (states[number]) begin_closing_endpoint(states[number]);
    for (int number = 0; number < ENDPOINTS; number++)
        if (states[number]) close_endpoint(states[number]);
    connector_stop();
}

static const struct transport_facts facts = {.memory_kinds = MEMORY_HOST,
                                             .message_nanoseconds = 20000,
                                             .byte_picoseconds = 800,
                                             .endpoints = ENDPOINTS};

static void describe_way(const struct link *link, char *text, size_t room) {
    union socket_address own = {0};
    struct in6_addr address = {0};
    getsockname(((const struct connection *)link->state)->socket, &own.any,
                &(socklen_t){sizeof own});
    address_of_socket(&own, &address);
    snprintf(text, room, "TCP from %s", address_format(&address, (char[ADDRESS_TEXT]){0}));
}

const struct transport tcp_transport = {.name = "tcp",
                                        .facts = &facts,
                                        .open = open_transport,
                                        .open_endpoint = open_endpoint,
                                        .attach = attach,
                                        .describe = describe_way,
                                        .post = tcp_post,
                                        .abandon = abandon,
                                        .poll = poll_transport,
                                        .busy = busy,
                                        .descriptor = descriptor,
                                        .close = close_transport};
