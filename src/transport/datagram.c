/* A datagram network's connections, what arrives on them, and sleeping. */
#include "transport/datagram.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "boot/boot.h"
#include "host/doorbell.h"
#include "transport/blame.h"
#include "transport/directory.h"

#include <stdlib.h>

enum {
    /* All windows together stay below PSM's smallest pool of descriptors, which has 65536. */
    FRAGMENTS_AT_ONE_RANK = 32768,
    LEAST_WINDOW = 4,
    MOST_WINDOW = 64,
    /* Where the descriptor cannot be relied on, a nap adds this fraction to the wait so far. */
    NAP_FRACTION = 8,
    SHORTEST_NAP = 50 * MICROSECOND,
    LONGEST_NAP = 10 * MILLISECOND,
    /* Even a library with a descriptor has timers of its own. */
    LONGEST_SLEEP = 100 * MILLISECOND,
};

struct datagram_state datagrams;

void datagram_open(const struct transport_host *host, const struct datagram_network *network) {
    datagrams.host = host;
    datagrams.network = *network;
    datagrams.closing = false;
    datagrams.window = (uint16_t)max_size(
        LEAST_WINDOW, min_size(FRAGMENTS_AT_ONE_RANK / (size_t)job.size, MOST_WINDOW));
    datagram_open_endpoint(0);
}

void datagram_open_endpoint(int endpoint) {
    struct datagram_endpoint *own = &datagrams.endpoints[endpoint];
    *own = (struct datagram_endpoint){
        .number = endpoint,
        .by_rank = must_allocate((size_t)job.size, sizeof(struct datagram_connection *), "peers"),
        .connections = LIST_INIT(own->connections),
        .pending = LIST_INIT(own->pending),
        .with_network = LIST_INIT(own->with_network),
        .spares = LIST_INIT(own->spares)};
}

static void connect_to(struct datagram_connection *connection, const void *address, size_t bytes) {
    connection->address = datagrams.network.connect(connection, address, bytes);
    connection->has_address = true;
}

NOINLINE struct datagram_connection *datagram_connection_new(struct datagram_endpoint *own,
                                                             int rank) {
    struct datagram_connection *connection = own->by_rank[rank] =
        must_allocate(1, sizeof *connection, "peers");
    connection->own = own;
    connection->rank = rank;
    list_append(&own->connections, &connection->all);
    list_init(&connection->out.packets);
    list_init(&connection->out.unsent);
    list_init(&connection->out.pending);
    list_init(&connection->in.early);
    if (own->number) return connection;
    struct listing listing = directory_find(datagrams.network.directory_section, rank);
    connect_to(connection, listing.entry, listing.entry_bytes);
    return connection;
}

static struct link *link_of(const struct datagram_connection *connection) {
    return datagrams.host->link_to(connection->own->number, process_of(job.id, connection->rank));
}

void datagram_lost(const struct datagram_connection *connection, const char *cause) {
    if (datagrams.closing) return;
    struct link *link = link_of(connection);
    char name[PROCESS_TEXT];
    link_fail(datagrams.host, link, "%s: %s (%s)", process_describe(link->process, "", name), cause,
              datagrams.network.title);
}

bool datagram_attach(struct link *link) {
    if (process_is_foreign(link->process)) return false;
    struct datagram_connection *connection = link->state =
        datagram_connection(&datagrams.endpoints[link->endpoint], process_rank(link->process));
    connection->link = link;
    link->eager_limit = datagrams.network.eager_limit;
    if (!link->endpoint) return true;
    struct buffer address = datagrams.network.address_of(link->endpoint);
    datagrams.host->introduce(link, address.base, address.bytes);
    return true;
}

void datagram_introduced(struct link *link, const void *address, size_t bytes) {
    connect_to(link->state, address, bytes);
    datagram_push_later(link->state);
    datagrams.host->needs_polling(link->endpoint);
}

/* False if more is acknowledged than was sent. */
static bool take_acknowledgement(struct datagram_connection *connection, uint16_t taken) {
    if ((int16_t)(taken - connection->out.acknowledged) <= 0) return true;
    if ((int16_t)(taken - connection->out.numbered) > 0) return false;
    connection->out.acknowledged = taken;
    datagram_push_later(connection);
    return true;
}

static bool take_fragment(struct datagram_connection *connection, uint16_t number,
                          const char *frames, size_t bytes) {
    uint16_t ahead = (uint16_t)(number - connection->in.next);
    if (!connection->link && !datagrams.closing) link_of(connection);
    if ((!connection->link && !datagrams.closing) || ahead >= datagrams.window ||
        !sequence_take(&connection->in, connection->link, connection->in.next + ahead, frames,
                       datagrams.closing ? 0 : bytes))
        return false;
    if ((uint16_t)(connection->in.next - connection->reported) >= datagrams.window / 2 &&
        (connection->link || !job.survives))
        datagram_send_control(connection, DATAGRAM_TAKEN);
    return true;
}

void datagram_take(int endpoint, const void *data, size_t bytes) {
    struct datagram_head head;
    if (bytes < sizeof head) return;
    __builtin_prefetch((const char *)data + bytes - 1);
    memcpy(&head, data, sizeof head);
    if (head.sender >= job.size) return;
    struct datagram_connection *connection =
        datagram_connection(&datagrams.endpoints[endpoint], head.sender);
    if (UNLIKELY(connection->link && connection->link->failed)) return;
    if (head.kind > DATAGRAM_RELEASED || !take_acknowledgement(connection, head.taken) ||
        (head.kind == DATAGRAM_FRAGMENT &&
         !take_fragment(connection, head.number, (const char *)data + sizeof head,
                        bytes - sizeof head)))
        datagram_lost(connection, FRAME_MALFORMED_TEXT);
    else if (head.kind >= DATAGRAM_CLOSING && !endpoint)
        datagram_hear_closing(head.kind);
}

/* What has gathered leaves first, and what the handlers gather leaves last. */
bool datagram_poll(int endpoint) {
    struct datagram_endpoint *own = &datagrams.endpoints[endpoint];
    own->polls++;
    bool moved = !list_empty(&own->pending) && datagram_push(own);
    if (datagrams.network.progress(endpoint)) {
        moved = true;
        if (!list_empty(&own->pending)) datagram_push(own);
    }
    own->polls++;
    if (moved) own->quiet_since = 0;
    return moved;
}

void datagram_abandon(struct link *link) {
    for (int polls = 0; polls < POLLS_BEFORE_CUT && datagram_poll(link->endpoint);) polls++;
    datagram_cut_off(link->state);
}

bool datagram_busy(int endpoint) {
    const struct datagram_endpoint *own = &datagrams.endpoints[endpoint];
    return own->datagrams || own->operations || !list_empty(&own->pending);
}

int datagram_descriptor(int endpoint) {
    int descriptor = datagrams.network.prepare_to_sleep(endpoint);
    datagrams.endpoints[endpoint].is_watched = descriptor >= 0;
    return descriptor;
}

/* No descriptor tells when a network that was full has room again. */
int64_t datagram_longest_sleep(int endpoint) {
    struct datagram_endpoint *own = &datagrams.endpoints[endpoint];
    if (datagrams.network.prepare_to_sleep(endpoint) >= 0 && !datagram_busy(endpoint) &&
        !own->polled_regions) {
        if (own->is_watched) return LONGEST_SLEEP;
        doorbell_ring_own(endpoint % ENDPOINTS); /* So that the descriptor is asked for again. */
    }
    int64_t now = clock_nanoseconds();
    if (!own->quiet_since) own->quiet_since = now;
    size_t nap = (size_t)(now - own->quiet_since) / NAP_FRACTION;
    return (int64_t)max_size(SHORTEST_NAP, min_size(nap, LONGEST_NAP));
}

static void free_datagrams(struct list *list) {
    LIST_FOR_EACH_ITEM (struct datagram, datagram, list, queue) free(datagram);
}

void datagram_close(void) {
    for (int number = 0; number < TRANSPORT_ENDPOINTS; number++) {
        struct datagram_endpoint *own = &datagrams.endpoints[number];
        if (!own->by_rank) continue;
        LIST_FOR_EACH_ITEM (struct datagram_connection, connection, &own->connections, all) {
            free_datagrams(&connection->out.unsent);
            sequence_close(&connection->in);
            free(connection);
        }
        free_datagrams(&own->with_network);
        free_datagrams(&own->spares);
        free(own->by_rank);
        own->by_rank = NULL;
    }
}
