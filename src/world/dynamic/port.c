#include "world/dynamic/port.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/stopwatch.h"
#include "base/tree.h"
#include "engine/wait.h"
#include "host/doorbell.h"
#include "world/dynamic/dynamic.h"
#include "world/dynamic/foreign.h"

#include <stdlib.h>

/* A client connects, the port's owner accepts, and the client accepts in turn. Until then, either
 * may reject. All of these packets have the same header. */

struct port_header {
    uint64_t id; /* The bridge's. */
    uint32_t port;
};

/* A connection that is being settled, as either side sees it. */
struct attempt {
    struct list all, queue;
    struct port_header header;
    struct group *other; /* Of one. It keeps the process from being forgotten. */
    enum { UNANSWERED, ACCEPTED, REJECTED } answer; /* The other side's. */
};

struct port {
    uint64_t number;
    struct list attempts;
};

static struct list attempts = LIST_INIT(attempts);
static const atomic_bool never;
static void *ports; /* A search tree. */

static struct peer *other_of(const struct attempt *attempt) {
    return roster_peer(&attempt->other->roster, 0);
}

static bool is_foreign(const struct attempt *attempt) {
    return process_is_foreign(attempt->other->roster.first);
}

/* Why the other process is out of reach, or NULL. */
static const char *loss_of(const struct attempt *attempt) {
    return is_foreign(attempt) ? link_loss(&other_of(attempt)->link) : NULL;
}

static void tell(const struct attempt *attempt, uint8_t kind) {
    peer_signal(other_of(attempt), kind, &attempt->header, sizeof attempt->header);
}

/* NULL if memory has run out. */
static struct attempt *attempt_new(process_id other, struct port_header header) {
    struct attempt *attempt = allocate(1, sizeof *attempt, "attempts at a port");
    if (!attempt || group_of_range(other, 1, 1, NULL, &attempt->other)) {
        free(attempt);
        return NULL;
    }
    attempt->header = header;
    list_init(&attempt->queue);
    list_append(&attempts, &attempt->all);
    return attempt;
}

static void attempt_free(struct attempt *attempt) {
    list_remove(&attempt->all);
    list_remove(&attempt->queue);
    group_free(attempt->other);
    free(attempt);
}

static void connect_arrived(struct peer *from, const void *raw) {
    const struct port_header *header = raw;
    struct port *port = tree_find(&ports, header->port);
    struct attempt *attempt = port ? must_have(attempt_new(from->link.process, *header)) : NULL;
    if (attempt)
        list_append(&port->attempts, &attempt->queue);
    else
        peer_signal(from, PACKET_PORT_REJECT, header, sizeof *header);
}

static struct sink *answer_arrived(struct link *from, uint8_t kind, const void *header,
                                   const void *payload, size_t bytes) {
    (void)payload, (void)bytes;
    LIST_FOR_EACH_ITEM (struct attempt, attempt, &attempts, all) {
        if (attempt->header.id != ((const struct port_header *)header)->id ||
            attempt->other->roster.first != from->process)
            continue;
        attempt->answer = kind == PACKET_PORT_ACCEPT ? ACCEPTED : REJECTED;
        if (!list_empty(&attempt->queue)) attempt_free(attempt); /* It left before its turn. */
    }
    return NULL;
}

static int prepare(void) {
    peer_on_signal(PACKET_PORT_CONNECT, connect_arrived);
    packet_handlers[PACKET_PORT_ACCEPT] = packet_handlers[PACKET_PORT_REJECT] = answer_arrived;
    return foreign_expect();
}

int port_open(bool from_afar, char name[PORT_NAME_BYTES]) {
    static uint32_t last_number;
    struct contact contact;
    uint32_t number = ++last_number;
    int error = prepare();
    if (!error) error = contact_issue(from_afar, number, &contact);
    if (error) return error;
    struct port *port = allocate(1, sizeof *port, "ports");
    if (port) port->number = number;
    if (!port || !tsearch(port, &ports, tree_compare)) {
        free(port);
        contact_revoke(number);
        return SL_ERR_NO_MEM;
    }
    list_init(&port->attempts);
    port_name_write(&contact, name);
    return SL_SUCCESS;
}

int open_port(const char **name) {
    static char text[PORT_NAME_BYTES];
    *name = text;
    return port_open(true, text);
}

static int find_own_port(const char *name, struct port **port) {
    struct contact contact;
    int error = port_name_read(name, &contact);
    if (error) return error;
    if (contact.process != process_of(job.id, job.rank))
        return FAIL(SL_ERR_PORT, "the port was opened by another process");
    *port = tree_find(&ports, contact.key_number);
    return *port ? SL_SUCCESS : FAIL(SL_ERR_PORT, "the port has been closed");
}

static void port_close(struct port *port) {
    LIST_FOR_EACH_ITEM (struct attempt, attempt, &port->attempts, queue) {
        tell(attempt, PACKET_PORT_REJECT);
        attempt_free(attempt);
    }
    contact_revoke((uint32_t)port->number);
    tdelete(port, &ports, tree_compare);
    free(port);
    doorbell_ring_own(0); /* Another thread may be waiting at it. */
}

int close_port(const char *name) {
    struct port *port;
    int error = find_own_port(name, &port);
    if (!error) port_close(port);
    return error;
}

void ports_close(void) {
    while (ports) port_close(*(struct port **)ports);
}

static int make_bridge(const struct attempt *attempt, struct comm **bridge) {
    struct group *self;
    int error = group_of_range(process_of(job.id, job.rank), 1, 1, NULL, &self);
    if (error) return error;
    error = comm_new(self, attempt->other, &errors_return, attempt->header.id, bridge);
    group_free(self);
    if (!error && is_foreign(attempt)) link_value(&other_of(attempt)->link, FOREIGN_NEEDED);
    return error;
}

/* Sends the packet, and is true if the other side agrees in time and before it is `*abandoned`. */
static bool ask(const struct attempt *attempt, uint8_t kind, const atomic_bool *abandoned,
                struct patience patience) {
    static const size_t step = 100 * MILLISECOND;
    tell(attempt, kind);
    struct stopwatch waited = {0};
    struct wait wait = wait_begin_for(NULL, WAIT_OUTSIDER, &step, NULL);
    while (!attempt->answer && !loss_of(attempt) && !*abandoned &&
           stopwatch_read(&waited, 2 * (int64_t)step) < patience.nanoseconds) {
        if (patience.waits_for_stopped && is_foreign(attempt) &&
            link_is_connecting(&other_of(attempt)->link))
            stopwatch_pause(&waited);
        wait_step(&wait);
    }
    wait_end(&wait);
    return attempt->answer == ACCEPTED && !loss_of(attempt);
}

/* Takes the oldest from the port's queue. NULL if the port is closed or abandoned first. */
static struct attempt *await_attempt(uint64_t number, const atomic_bool *abandoned) {
    struct port *port;
    struct wait wait = wait_begin_for(NULL, WAIT_OUTSIDER, NULL, NULL);
    while ((port = tree_find(&ports, number)) && list_empty(&port->attempts) && !*abandoned)
        wait_step(&wait);
    wait_end(&wait);
    return port && !*abandoned ? list_pop(&port->attempts, offsetof(struct attempt, queue)) : NULL;
}

int port_accept(const char *name, const atomic_bool *abandoned, struct comm **bridge) {
    struct port *port;
    int error = find_own_port(name, &port);
    if (error) return error;
    uint64_t number = port->number;
    if (!abandoned) abandoned = &never;
    for (struct attempt *attempt; (attempt = await_attempt(number, abandoned));) {
        bool accepted =
            ask(attempt, PACKET_PORT_ACCEPT, abandoned, (struct patience){INT64_MAX, false});
        if (accepted) error = make_bridge(attempt, bridge);
        attempt_free(attempt);
        if (accepted) return error;
    }
    return FAIL(SL_ERR_PORT, "the port was closed before anyone connected");
}

static int explain_failure(const struct attempt *attempt) {
    if (attempt->answer == REJECTED) return FAIL(SL_ERR_PORT, "the port has been closed");
    if (loss_of(attempt))
        return FAIL(SL_ERR_PORT, "the port has been closed, or its process cannot be reached: %s",
                    loss_of(attempt));
    return FAIL(SL_ERR_PORT, "nobody accepted in time; the hint `timeout` and the setting "
                             "connect_timeout allow longer");
}

int port_connect(const char *name, struct patience patience, struct comm **bridge) {
    struct contact contact;
    int error = port_name_read(name, &contact);
    if (!error && process_job(contact.process) == job.id &&
        (uint32_t)process_rank(contact.process) >= (uint32_t)job.size)
        error = FAIL(SL_ERR_PORT, "the port name is damaged");
    if (!error) error = prepare();
    if (error) return error;
    foreign_review(); /* So that a process that could not be reached before is tried again. */
    struct attempt *attempt =
        attempt_new(contact.process, (struct port_header){comm_mint_id(), contact.key_number});
    if (!attempt) return SL_ERR_NO_MEM;
    if (is_foreign(attempt)) link_introduce(&other_of(attempt)->link, &contact);
    error = ask(attempt, PACKET_PORT_CONNECT, &never, patience) ? make_bridge(attempt, bridge)
                                                                : explain_failure(attempt);
    tell(attempt, error ? PACKET_PORT_REJECT : PACKET_PORT_ACCEPT);
    attempt_free(attempt);
    return error;
}
