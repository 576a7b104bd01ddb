/* Providers cannot tell a closed peer from a slow one, and some drop what is on its way when they
 * close. So no rank closes until all are ready to. "Closing" goes up a tree of the ranks, "release"
 * comes down, and each rank answers "released" so that its parent may go. */
#include "base/settings.h"
#include "boot/boot.h"
#include "transport/fabric/connection.h"
#include "transport/transports.h"

enum { FANOUT = 8 };

static int closing_children, released_children, releases;

void closing_hear(enum message_kind kind) {
    closing_children += kind == CONTROL_CLOSING;
    releases += kind == CONTROL_RELEASE;
    released_children += kind == CONTROL_RELEASED;
}

static bool has_time(struct stopwatch *waited) {
    return stopwatch_read(waited, SECOND / 2) < settings.fabric_timeout * SECOND;
}

void closing_agree(void) {
    int64_t first_child = (int64_t)job.rank * FANOUT + 1;
    int children = first_child < job.size ? (int)min_size(job.size - first_child, FANOUT) : 0;
    struct connection *parent =
        job.rank ? fabric_connection(fabric.endpoints, (job.rank - 1) / FANOUT) : NULL;
    while (closing_children != children) transports_poll_or_sleep();
    if (parent) {
        fabric_send_control(parent, CONTROL_CLOSING);
        while (!releases) transports_poll_or_sleep();
        fabric_send_control(parent, CONTROL_RELEASED);
    }
    for (int child = 0; child < children; child++)
        fabric_send_control(fabric_connection(fabric.endpoints, (int)first_child + child),
                            CONTROL_RELEASE);
    /* A child may be stopped for any time, and cannot go without its release. */
    for (int child = 0; child < children; child++)
        while (released_children != children &&
               fabric_connection(fabric.endpoints, (int)first_child + child)->out.messages)
            transports_poll_or_sleep();
    /* The last word of any protocol can be lost. */
    struct stopwatch waited = {0};
    while ((released_children != children || (parent && parent->out.messages)) && has_time(&waited))
        transports_poll_or_sleep();
}
