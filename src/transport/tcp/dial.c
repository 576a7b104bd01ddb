/* Connects to a process. Its addresses are tried in order, the next as soon as one fails or is
 * slow, and the first at which the process proves itself wins. */
#include "base/error.h"
#include "base/memory.h"
#include "base/settings.h"
#include "base/stopwatch.h"
#include "transport/tcp/connector_private.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>

enum { HEAD_START = 200 * MILLISECOND, RETRY_PAUSE = 100 * MILLISECOND };

/* Stands among the errno values for an answer that proved nothing. */
enum { WRONG_ANSWER = -1 };

struct attempt {
    struct watched watched;
    struct dial *dial;
    struct in6_addr address;
    enum { UNTRIED, CONNECTING, SAID_HELLO, SENT_PROOF, FAILED } stage;
    int error;
    int64_t since; /* When it began, or failed. */
    struct handshake_state handshake;
};

struct dial {
    struct list all;
    struct connector_peer *peer;
    struct contact contact;
    /* Since it began, or the process last proved to be alive: the time with no connection taken,
     * and with one taken and not answered. */
    struct stopwatch untaken, unanswered;
    bool warned;
    uint32_t count;
    struct attempt attempts[];
};

static struct list dials = LIST_INIT(dials);
static struct in6_addr last_winner;

static void fail(struct attempt *attempt, int error) {
    connector_discard(&attempt->watched);
    attempt->stage = FAILED;
    attempt->error = error;
    attempt->since = clock_nanoseconds();
}

static int open_socket(int family) {
    for (;;) {
        int result = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (result >= 0 || errno != EMFILE || !accept_evict()) return result;
    }
}

static void start(struct attempt *attempt) {
    const struct contact *contact = &attempt->dial->contact;
    union socket_address place;
    socklen_t length = address_for_socket(&attempt->address, contact->port, &place);
    int socket = attempt->watched.socket = open_socket(place.any.sa_family);
    if (socket < 0 || (connect(socket, &place.any, length) && errno != EINPROGRESS)) {
        fail(attempt, errno);
        return;
    }
    socket_prepare(socket);
    attempt->handshake =
        (struct handshake_state){.agreed = {.client = process_of(job.id, job.rank),
                                            .server = contact->process,
                                            .endpoint = (uint32_t)attempt->dial->peer->endpoint,
                                            .key_number = contact->key_number}};
    attempt->stage = CONNECTING;
    attempt->since = clock_nanoseconds();
    connector_watch(&attempt->watched, EPOLLOUT);
}

/* Whether waiting cannot be expected to help. */
static bool is_final(const struct attempt *attempt) {
    return attempt->stage == FAILED && attempt->error != ECONNRESET &&
           attempt->error != EHOSTUNREACH && attempt->error != ETIMEDOUT;
}

static void start_those_due(struct dial *dial, int64_t now) {
    for (uint32_t index = 0; index < dial->count; index++)
        if (dial->attempts[index].stage == SENT_PROOF) return;
    for (uint32_t index = 0; index < dial->count; index++) {
        struct attempt *attempt = &dial->attempts[index];
        bool first_time = attempt->stage == UNTRIED;
        if (first_time || (attempt->stage == FAILED && attempt->error != WRONG_ANSWER &&
                           now - attempt->since >= RETRY_PAUSE))
            start(attempt);
        if (attempt->stage != FAILED && !attempt->error && now - attempt->since < HEAD_START)
            return;
    }
}

/* Only one attempt goes on to give proof, so the server never has to choose between two. */
static void drop_rivals(struct attempt *winner) {
    struct dial *dial = winner->dial;
    for (uint32_t index = 0; index < dial->count; index++)
        if (&dial->attempts[index] != winner && dial->attempts[index].stage != FAILED)
            fail(&dial->attempts[index], ECANCELED);
    dial->untaken = dial->unanswered = (struct stopwatch){0};
    if (!IN6_ARE_ADDR_EQUAL(&winner->address, &address_loopback)) last_winner = winner->address;
}

static int say_hello(struct attempt *attempt) {
    int socket = attempt->watched.socket, error = 0;
    getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
    if (error) return error;
    if (!handshake_send(&attempt->handshake, socket, HANDSHAKE_HELLO, attempt->dial->contact.key))
        return ECONNRESET;
    attempt->stage = SAID_HELLO;
    connector_watch(&attempt->watched, EPOLLIN);
    return EAGAIN;
}

/* Returns 0 once welcome, EAGAIN before that, or why it failed. */
static int advance(struct attempt *attempt) {
    if (attempt->stage == CONNECTING) return say_hello(attempt);
    const uint8_t *key = attempt->dial->contact.key;
    int error = handshake_receive(&attempt->handshake, attempt->watched.socket);
    if (error) return error;
    if (attempt->stage == SENT_PROOF)
        return handshake_accept(&attempt->handshake, HANDSHAKE_WELCOME, key) ? 0 : WRONG_ANSWER;
    if (!handshake_accept(&attempt->handshake, HANDSHAKE_CHALLENGE, key)) return WRONG_ANSWER;
    drop_rivals(attempt);
    attempt->stage = SENT_PROOF;
    return handshake_send(&attempt->handshake, attempt->watched.socket, HANDSHAKE_PROOF, key)
               ? EAGAIN
               : ECONNRESET;
}

static void attempt_ready(struct watched *watched) {
    struct attempt *attempt = CONTAINER_OF(watched, struct attempt, watched);
    int error = advance(attempt);
    if (!error) {
        connector_announce(attempt->dial->peer, connector_unwatch(watched), NULL);
    } else if (error != EAGAIN) {
        fail(attempt, error);
        start_those_due(attempt->dial, attempt->since);
    }
}

/* The network that led to one host probably leads to the next. */
static uint32_t likeliest(const struct addresses *addresses) {
    uint32_t best = 0;
    if (IN6_IS_ADDR_UNSPECIFIED(&last_winner)) return best;
    for (uint32_t index = 1; index < addresses->count; index++)
        if (address_common_bits(&addresses->at[index], &last_winner) >
            address_common_bits(&addresses->at[best], &last_winner))
            best = index;
    return best;
}

void dial_begin(struct connector_peer *peer, const struct contact *contact) {
    uint32_t count = contact->addresses.count, first = likeliest(&contact->addresses);
    struct dial *dial = peer->dial =
        must_allocate(1, sizeof *dial + count * sizeof *dial->attempts, "connections");
    *dial = (struct dial){.peer = peer, .contact = *contact, .count = count};
    for (uint32_t index = 0; index < count; index++)
        dial->attempts[index == first ? 0 : index + (index < first)] = (struct attempt){
            .watched = {-1, attempt_ready}, .dial = dial, .address = contact->addresses.at[index]};
    list_append(&dials, &dial->all);
    start_those_due(dial, clock_nanoseconds());
    connector_start_ticking();
}

void dial_end(struct connector_peer *peer) {
    struct dial *dial = peer->dial;
    if (!dial) return;
    for (uint32_t index = 0; index < dial->count; index++)
        connector_discard(&dial->attempts[index].watched);
    list_remove(&dial->all);
    free(dial);
    peer->dial = NULL;
}

static const char *outcome(const struct attempt *attempt) {
    if (attempt->stage == SAID_HELLO || attempt->stage == SENT_PROOF)
        return "connected, but silent";
    if (attempt->error == WRONG_ANSWER) return "something else answered";
    if (attempt->error == EMFILE) return "no descriptor is free; raise `ulimit -n`";
    return attempt->error ? strerror(attempt->error) : "no answer";
}

static char *list_attempts(const struct dial *dial) {
    struct bytes list = {0};
    char address[ADDRESS_TEXT], entry[2 * PROCESS_TEXT];
    for (uint32_t index = 0; index < dial->count; index++) {
        const struct attempt *attempt = &dial->attempts[index];
        snprintf(entry, sizeof entry, "%s%s port %d (%s)", index ? ", " : "",
                 address_format(&attempt->address, address), dial->contact.port, outcome(attempt));
        bytes_append(&list, entry, strlen(entry));
    }
    bytes_append(&list, "", 1);
    return list.data;
}

/* A stopped process's kernel takes the connection, and the process may answer at any later time. */
static void judge(struct dial *dial, int64_t now) {
    bool hopeless = true, taken = false;
    for (uint32_t index = 0; index < dial->count; index++) {
        struct attempt *attempt = &dial->attempts[index];
        bool connected = attempt->stage == SAID_HELLO || attempt->stage == SENT_PROOF;
        if (connected && socket_is_cut_off(attempt->watched.socket))
            fail(attempt, ETIMEDOUT);
        else
            taken |= connected;
        hopeless &= is_final(attempt);
    }
    /* A port may simply have been closed, which no launcher will speak of. */
    int64_t grace = dial->contact.key_number == MEMBERS_KEY ? LAUNCHER_GRACE_SECONDS : 0;
    int64_t patience = hopeless ? grace : settings.tcp_timeout;
    stopwatch_pause(taken ? &dial->untaken : &dial->unanswered);
    bool overdue = stopwatch_read(taken ? &dial->unanswered : &dial->untaken, LONGEST_TICK) >=
                   patience * SECOND;
    if (overdue && !taken) {
        connector_announce(dial->peer, -1, list_attempts(dial));
        return;
    }
    if (overdue && !dial->warned) {
        char name[PROCESS_TEXT], *tried = list_attempts(dial);
        warn_user("still waiting for %s, which may be stopped; tried %s",
                  process_describe(dial->contact.process, dial->contact.host, name), tried);
        free(tried);
        dial->warned = true;
    }
    start_those_due(dial, now);
}

bool dials_tick(int64_t now) {
    LIST_FOR_EACH (node, &dials) judge(CONTAINER_OF(node, struct dial, all), now);
    return !list_empty(&dials);
}
