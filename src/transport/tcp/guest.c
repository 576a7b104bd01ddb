/* Connections to other jobs. One lasts until either process ends, so that the two never disagree
 * on whether they have met. */
#include "base/memory.h"
#include "transport/tcp/connection.h"

#include <stdlib.h>

struct list tcp_guests = LIST_INIT(tcp_guests);

static struct connection *guest_at(struct list *node) {
    return CONTAINER_OF(node, struct connection, guest.all);
}

void tcp_introduce(struct link *guest, const struct card *card) {
    struct connection *connection = guest->state;
    /* A port's key may have been revoked, and a member's holds while the guest is needed. */
    if (card->key_number != MEMBERS_KEY && connection->guest.card &&
        connection->guest.value == GUEST_NEEDED)
        return;
    if (connection->guest.turned_away) connection->state = UNUSED;
    connection->guest.turned_away = false;
    connection->guest.has_new_card = true;
    if (!connection->guest.card)
        connection->guest.card = must_have(allocate_bytes(sizeof *card, "other jobs' addresses"));
    *connection->guest.card = *card;
}

void tcp_devalue_guests(void) {
    LIST_FOR_EACH (node, &tcp_guests) guest_at(node)->guest.value = GUEST_UNKNOWN;
}

void tcp_value_guest(struct link *guest, enum guest_value value) {
    struct connection *connection = guest->state;
    if (value > connection->guest.value) connection->guest.value = value;
}

void tcp_drop_unknown_guests(void (*forget)(struct link *guest)) {
    LIST_FOR_EACH (node, &tcp_guests) {
        struct connection *connection = guest_at(node);
        struct link *link = connection->link;
        if (connection->guest.value != GUEST_UNKNOWN || !list_empty(&connection->queue) ||
            connection->state == DIALLING || connection->state == OPEN)
            continue;
        connection_free(connection);
        forget(link);
    }
}

bool tcp_knows_guests(void) {
    LIST_FOR_EACH (node, &tcp_guests)
        if (guest_at(node)->guest.value != GUEST_UNKNOWN) return true;
    return false;
}

bool tcp_is_dialling(const struct link *guest) {
    return ((const struct connection *)guest->state)->state == DIALLING;
}

const char *tcp_guest_loss(const struct link *guest) {
    const struct connection *connection = guest->state;
    if (connection->state != CLOSED) return NULL;
    return connection->guest.loss ? connection->guest.loss : "it has called MPI_Finalize";
}
