/* Libraries cannot tell a closed peer from a slow one, and some drop what is on its way when they
 * close. So no rank closes until all are ready to. "Closing" goes up a tree of the ranks, "release"
 * comes down, and each rank answers "released" so that its parent may go.
 *
 * A job that outlives deaths needs no tree. Its launcher has said that no rank needs anything more,
 * and tells of no later death, so a rank waits for nobody. */
#include "base/settings.h"
#include "boot/boot.h"
#include "transport/datagram.h"
#include "transport/transports.h"

enum { FANOUT = 8 };

static int closing_children, released_children, releases;

void datagram_hear_closing(enum datagram_kind kind) {
    closing_children += kind == DATAGRAM_CLOSING;
    releases += kind == DATAGRAM_RELEASE;
    released_children += kind == DATAGRAM_RELEASED;
}

static bool has_time(struct stopwatch *waited) {
    return stopwatch_read(waited, SECOND / 2) < settings.fabric_timeout * SECOND;
}

void datagram_begin_closing(void) {
    datagrams.ending = !job.survives;
    datagrams.closing = job.survives;
    for (int number = 0; job.survives && number < TRANSPORT_ENDPOINTS; number++) {
        struct datagram_endpoint *own = &datagrams.endpoints[number];
        if (!own->by_rank) continue;
        LIST_FOR_EACH_ITEM (struct datagram_connection, connection, &own->connections, all)
            if (connection->link) datagram_cut_off(connection);
    }
}

void datagram_await_peers(void) {
    datagrams.closing = true;
    if (!datagrams.ending) return;
    int64_t first_child = (int64_t)job.rank * FANOUT + 1;
    int children = first_child < job.size ? (int)min_size(job.size - first_child, FANOUT) : 0;
    struct datagram_connection *parent =
        job.rank ? datagram_connection(datagrams.endpoints, (job.rank - 1) / FANOUT) : NULL;
    while (closing_children != children) transports_poll_or_sleep();
    if (parent) {
        datagram_send_control(parent, DATAGRAM_CLOSING);
        while (!releases) transports_poll_or_sleep();
        datagram_send_control(parent, DATAGRAM_RELEASED);
    }
    for (int child = 0; child < children; child++)
        datagram_send_control(datagram_connection(datagrams.endpoints, (int)first_child + child),
                              DATAGRAM_RELEASE);
    /* A child may be stopped for any time, and cannot go without its release. */
    for (int child = 0; child < children; child++)
        while (released_children != children &&
               datagram_connection(datagrams.endpoints, (int)first_child + child)->out.datagrams)
            transports_poll_or_sleep();
    /* The last word of any protocol can be lost. */
    struct stopwatch waited = {0};
    while ((released_children != children || (parent && parent->out.datagrams)) &&
           has_time(&waited))
        transports_poll_or_sleep();
}
