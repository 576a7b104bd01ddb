/* Connections to other jobs. One lasts until either process ends, so that the two never disagree
 * on whether they have met. */
#include "base/memory.h"
#include "transport/tcp/connection.h"

struct list tcp_foreign_peers = LIST_INIT(tcp_foreign_peers);

void link_introduce(struct link *link, const struct contact *contact) {
    struct connection *connection = link->state;
    /* A port's key may have been revoked, and a member's holds while the foreign peer is needed. */
    if (contact->key_number != MEMBERS_KEY && connection->foreign.contact &&
        connection->foreign.value == FOREIGN_NEEDED)
        return;
    if (connection->foreign.refused) connection->state = UNUSED;
    connection->foreign.refused = false;
    connection->foreign.has_new_contact = true;
    if (!connection->foreign.contact)
        connection->foreign.contact = must_allocate_bytes(sizeof *contact, "other jobs' addresses");
    *connection->foreign.contact = *contact;
    /* No launcher tells of another job's deaths, but the end of a connection does. */
    if (job.survives && connection->state == UNUSED) connection_dial(connection);
}

void links_devalue(void) {
    LIST_FOR_EACH_ITEM (struct connection, connection, &tcp_foreign_peers, foreign.all)
        connection->foreign.value = FOREIGN_UNKNOWN;
}

void link_value(struct link *link, enum foreign_value value) {
    struct connection *connection = link->state;
    if (value > connection->foreign.value) connection->foreign.value = value;
}

bool links_drop_unknown(void (*forget)(struct link *link)) {
    bool any_known = false;
    LIST_FOR_EACH_ITEM (struct connection, connection, &tcp_foreign_peers, foreign.all) {
        struct link *link = connection->link;
        any_known |= connection->foreign.value != FOREIGN_UNKNOWN;
        if (connection->foreign.value != FOREIGN_UNKNOWN || !list_empty(&connection->queue) ||
            connection->state == DIALLING || connection->state == OPEN)
            continue;
        connection_free(connection);
        forget(link);
    }
    return any_known;
}

bool link_is_tied(const struct link *link) {
    const struct connection *connection = link->state;
    return connection->foreign.value == FOREIGN_NEEDED && connection->state != CLOSED &&
           (connection->state == OPEN || connection->foreign.contact);
}

bool link_is_connecting(const struct link *link) {
    return ((const struct connection *)link->state)->state == DIALLING;
}

const char *link_loss(const struct link *link) {
    const struct connection *connection = link->state;
    if (connection->state != CLOSED) return NULL;
    return connection->foreign.loss ? connection->foreign.loss : "it has called MPI_Finalize";
}
