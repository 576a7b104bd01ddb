#include "world/dynamic/port.h"

#include "base/error.h"
#include "base/memory.h"
#include "engine/wait.h"
#include "host/doorbell.h"
#include "transport/tcp/tcp.h"
#include "world/dynamic/dynamic.h"
#include "world/dynamic/guests.h"
#include "world/dynamic/port_name.h"

#include <search.h>
#include <stdlib.h>

/* A caller knocks, the port's owner admits it, and it enters. Until then, either may give up. The
 * header of each is the knock. */

struct knock {
    uint64_t id; /* The bridge's. */
    uint32_t port;
};

/* A knock that is being settled, as either side sees it. */
struct call {
    struct list all, queue;
    struct knock knock;
    struct group *other; /* Of one. It keeps the process from being forgotten. */
    enum { UNANSWERED, AGREED, GIVEN_UP } answer; /* The other side's. */
};

struct port {
    struct list calls;
    uint32_t number;
};

static struct list calls = LIST_INIT(calls);
static void *ports; /* A search tree. */

static int compare_ports(const void *first, const void *second) {
    uint32_t a = ((const struct port *)first)->number, b = ((const struct port *)second)->number;
    return (a > b) - (a < b);
}

static struct port *find_port(uint32_t number) {
    struct port **found = tfind(&(struct port){.number = number}, &ports, compare_ports);
    return found ? *found : NULL;
}

static struct peer *other_of(const struct call *call) {
    return roster_peer(&call->other->roster, 0);
}

static bool is_guest(const struct call *call) {
    return process_job(call->other->roster.first) != job.id;
}

/* Why the other process is out of reach, or NULL. */
static const char *loss_of(const struct call *call) {
    return is_guest(call) ? tcp_guest_loss(&other_of(call)->link) : NULL;
}

static void tell(const struct call *call, uint8_t kind) {
    peer_signal(other_of(call), kind, &call->knock, sizeof call->knock);
}

/* NULL if memory has run out. */
static struct call *call_new(process_id other, struct knock knock) {
    struct call *call = allocate(1, sizeof *call, "calls at a port");
    if (!call || group_of_range(other, 1, NULL, &call->other)) {
        free(call);
        return NULL;
    }
    call->knock = knock;
    list_init(&call->queue);
    list_append(&calls, &call->all);
    return call;
}

static void call_free(struct call *call) {
    list_remove(&call->all);
    list_remove(&call->queue);
    group_free(call->other);
    free(call);
}

static void knock_arrived(struct peer *from, const void *header) {
    const struct knock *knock = header;
    struct port *port = find_port(knock->port);
    struct call *call = port ? must_have(call_new(from->link.process, *knock)) : NULL;
    if (call)
        list_append(&port->calls, &call->queue);
    else
        peer_signal(from, PACKET_GIVE_UP, knock, sizeof *knock);
}

static struct sink *answer_arrived(struct link *from, uint8_t kind, const void *header,
                                   const void *payload, size_t bytes) {
    (void)payload, (void)bytes;
    LIST_FOR_EACH (node, &calls) {
        struct call *call = CONTAINER_OF(node, struct call, all);
        if (call->knock.id != ((const struct knock *)header)->id ||
            call->other->roster.first != from->process)
            continue;
        call->answer = kind == PACKET_AGREE ? AGREED : GIVEN_UP;
        if (!list_empty(&call->queue)) call_free(call); /* It left before its turn. */
    }
    return NULL;
}

static int prepare(void) {
    peer_on_signal(PACKET_KNOCK, knock_arrived);
    packet_handlers[PACKET_AGREE] = packet_handlers[PACKET_GIVE_UP] = answer_arrived;
    return guests_expect();
}

int port_open(bool from_afar, char name[PORT_NAME_BYTES]) {
    static uint32_t last_number;
    struct card card;
    uint32_t number = ++last_number;
    int error = prepare();
    if (!error) error = card_for_guests(from_afar, number, &card);
    if (error) return error;
    struct port *port = allocate(1, sizeof *port, "ports");
    if (port) port->number = number;
    if (!port || !tsearch(port, &ports, compare_ports)) {
        free(port);
        card_withdraw(number);
        return SL_ERR_NO_MEM;
    }
    list_init(&port->calls);
    port_name_write(&card, name);
    return SL_SUCCESS;
}

int open_port(const struct info *info, const char **name) {
    (void)info;
    static char text[PORT_NAME_BYTES];
    *name = text;
    return port_open(true, text);
}

static int find_own_port(const char *name, struct port **port) {
    struct card card;
    int error = port_name_read(name, &card);
    if (error) return error;
    if (card.process != process_of(job.id, job.rank))
        return FAIL(SL_ERR_PORT, "the port was opened by another process");
    *port = find_port(card.key_number);
    return *port ? SL_SUCCESS : FAIL(SL_ERR_PORT, "the port has been closed");
}

static void port_close(struct port *port) {
    LIST_FOR_EACH (node, &port->calls) {
        struct call *call = CONTAINER_OF(node, struct call, queue);
        tell(call, PACKET_GIVE_UP);
        call_free(call);
    }
    card_withdraw(port->number);
    tdelete(port, &ports, compare_ports);
    free(port);
    doorbell_ring_own(); /* Another thread may be waiting at it. */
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

static int make_bridge(const struct call *call, struct comm **bridge) {
    struct group *self;
    int error = group_of_range(process_of(job.id, job.rank), 1, NULL, &self);
    if (error) return error;
    error = comm_new(self, call->other, &errors_return, call->knock.id, bridge);
    group_free(self);
    if (!error && is_guest(call)) tcp_value_guest(&other_of(call)->link, GUEST_NEEDED);
    return error;
}

/* Sends the packet, and is true if the other side agrees before `*abandoned` turns true. */
static bool ask(const struct call *call, uint8_t kind, const atomic_bool *abandoned,
                atomic_bool *dialling) {
    tell(call, kind);
    struct wait wait = wait_begin_for(WAIT_OUTSIDER, NULL, NULL);
    while (!call->answer && !loss_of(call) && !*abandoned) {
        if (dialling) *dialling = is_guest(call) && tcp_is_dialling(&other_of(call)->link);
        wait_step(&wait);
    }
    wait_end(&wait);
    return call->answer == AGREED && !loss_of(call);
}

/* Takes the oldest from the port's queue. NULL if the port is closed or abandoned first. */
static struct call *await_call(uint32_t number, const atomic_bool *abandoned) {
    struct port *port;
    struct wait wait = wait_begin_for(WAIT_OUTSIDER, NULL, NULL);
    while ((port = find_port(number)) && list_empty(&port->calls) && !*abandoned) wait_step(&wait);
    wait_end(&wait);
    if (!port || *abandoned) return NULL;
    struct call *call = CONTAINER_OF(port->calls.next, struct call, queue);
    list_remove(&call->queue);
    return call;
}

int port_accept(const char *name, const atomic_bool *abandoned, struct comm **bridge) {
    struct port *port;
    int error = find_own_port(name, &port);
    if (error) return error;
    uint32_t number = port->number;
    for (struct call *call; (call = await_call(number, abandoned));) {
        bool entered = ask(call, PACKET_AGREE, abandoned, NULL);
        if (entered) error = make_bridge(call, bridge);
        call_free(call);
        if (entered) return error;
    }
    return FAIL(SL_ERR_PORT, "the port was closed before anyone connected");
}

static int explain_failure(const struct call *call) {
    if (call->answer == GIVEN_UP) return FAIL(SL_ERR_PORT, "the port has been closed");
    if (loss_of(call))
        return FAIL(SL_ERR_PORT, "the port has been closed, or its process cannot be reached: %s",
                    loss_of(call));
    return FAIL(SL_ERR_PORT, "nobody accepted in time; the hint `timeout` and the setting "
                             "connect_timeout allow longer");
}

int port_call(const char *name, const atomic_bool *abandoned, atomic_bool *dialling,
              struct comm **bridge) {
    struct card card;
    int error = port_name_read(name, &card);
    if (!error && process_job(card.process) == job.id &&
        (uint32_t)process_rank(card.process) >= (uint32_t)job.size)
        error = FAIL(SL_ERR_PORT, "the port name is damaged");
    if (!error) error = prepare();
    if (error) return error;
    guests_review(); /* So that a process that could not be reached before is tried again. */
    struct call *call = call_new(card.process, (struct knock){comm_mint_id(), card.key_number});
    if (!call) return SL_ERR_NO_MEM;
    if (is_guest(call)) tcp_introduce(&other_of(call)->link, &card);
    error = ask(call, PACKET_KNOCK, abandoned, dialling) ? make_bridge(call, bridge)
                                                         : explain_failure(call);
    tell(call, error ? PACKET_GIVE_UP : PACKET_AGREE);
    call_free(call);
    return error;
}
