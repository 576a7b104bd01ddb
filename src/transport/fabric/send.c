/* The sending half of the libfabric transport. A packet is done once it is copied into fragments.
 * While those cannot leave, later packets join the last of them. */
#include "base/error.h"
#include "base/memory.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "transport/burst.h"
#include "transport/fabric/connection.h"

#include <stdlib.h>

/* A connection with no message may always have one, so that no slow peer holds up another. */
enum { MESSAGES_PER_PEER = 32, MESSAGES_IN_ALL = 192 };

struct message {
    struct operation operation;
    struct list queue;
    struct connection *connection;
    size_t bytes;
    struct message_head head; /* A fragment's frames follow. */
};

void fabric_push_later(struct connection *connection) {
    if (list_empty(&connection->out.pending) &&
        !(list_empty(&connection->out.unsent) && list_empty(&connection->out.packets)))
        list_append(&connection->own->pending, &connection->out.pending);
}

static void message_completed(struct operation *operation, const char *failure) {
    struct message *message = CONTAINER_OF(operation, struct message, operation);
    struct connection *connection = message->connection;
    if (failure) fabric_lost(connection, failure);
    connection->out.messages--;
    connection->own->messages--;
    list_remove(&message->queue);
    free(message);
    fabric_push_later(connection);
}

/* Fragments go to the back, and control messages, which no window holds up, to the front. */
static struct message *add_message(struct connection *connection, enum message_kind kind,
                                   uint32_t number) {
    bool fragment = kind == MESSAGE_FRAGMENT;
    struct message *message =
        must_allocate_bytes(sizeof *message + (fragment ? MESSAGE_BYTES : 0), "outgoing packets");
    *message = (struct message){.operation.completed = message_completed,
                                .connection = connection,
                                .bytes = sizeof message->head,
                                .head = {ofi.key, job.rank, kind, number, 0}};
    list_append(fragment ? &connection->out.unsent : connection->out.unsent.next, &message->queue);
    connection->out.messages++;
    connection->own->messages++;
    return message;
}

/* A provider gives the same answer for a peer that computes as for one that it cannot reach. */
static void count_refusal(struct connection *connection) {
    static atomic_bool warned;
    int64_t refused = stopwatch_read(&connection->out.refused, SECOND / 2);
    if (warned || refused < settings.fabric_timeout * SECOND) return;
    warned = true;
    warn_user("libfabric's provider %s on %s has taken nothing for rank %d on %s in %d s. Unless "
              "that rank is computing or stopped, it is out of reach: check the network and the "
              "setting fabric_domain",
              ofi.info->fabric_attr->prov_name, ofi.info->domain_attr->name, connection->rank,
              boot_host_name(boot_host_of(connection->rank)), (int)settings.fabric_timeout);
}

static bool transmit(struct connection *connection) {
    if (UNLIKELY(connection->address == FI_ADDR_NOTAVAIL)) return false;
    bool moved = false;
    LIST_FOR_EACH_ITEM (struct message, message, &connection->out.unsent, queue) {
        if (message->head.kind == MESSAGE_FRAGMENT &&
            message->head.number - connection->out.acknowledged >= fabric.window)
            break;
        message->head.taken = connection->in.next;
        ssize_t status = fi_send(connection->own->port.handle, &message->head, message->bytes, NULL,
                                 connection->address, &message->operation);
        if (status == -FI_EAGAIN) {
            count_refusal(connection);
            fabric_push_later(connection);
            break;
        }
        moved = true;
        connection->reported = connection->in.next;
        connection->out.refused = (struct stopwatch){0};
        list_remove(&message->queue);
        list_append(&connection->own->with_provider, &message->queue);
        if (status) message_completed(&message->operation, libfabric.strerror((int)-status));
    }
    /* Most providers move nothing unless they are polled. */
    fabric.host->needs_polling(connection->own->number);
    return moved;
}

/* NULL if the connection may not have another yet. */
static struct message *fragment_with_room(struct connection *connection, size_t bytes) {
    if (!list_empty(&connection->out.unsent)) {
        struct message *last = CONTAINER_OF(connection->out.unsent.previous, struct message, queue);
        if (last->head.kind == MESSAGE_FRAGMENT && last->bytes + bytes <= MESSAGE_BYTES)
            return last;
    }
    if (connection->out.messages >=
        (connection->own->messages < MESSAGES_IN_ALL ? MESSAGES_PER_PEER : 1))
        return NULL;
    return add_message(connection, MESSAGE_FRAGMENT, connection->out.numbered++);
}

static bool send_fragment(struct link *link, struct packet *packet) {
    struct connection *connection = link->state;
    if (link->failed) return fragment_drop(link, packet);
    size_t head_bytes = packet->position ? 0 : frame_head_bytes(packet);
    struct message *fragment = fragment_with_room(connection, max_size(head_bytes, 1));
    if (!fragment) return false;
    size_t bytes =
        min_size(frame_payload_left(packet), MESSAGE_BYTES - fragment->bytes - head_bytes);
    fragment->bytes += frame_cut(
        (char *)fragment + offsetof(struct message, head) + fragment->bytes, packet, bytes);
    if (frame_left(packet) && !connection->out.refused.last) transmit(connection);
    return true;
}

bool fabric_post(struct link *link, struct packet *packet) {
    struct connection *connection = link->state;
    bool first = list_empty(&connection->out.packets),
         done = frame_post(&connection->out.packets, link, packet, send_fragment);
    if (first && !connection->out.refused.last) transmit(connection);
    if (!done || !list_empty(&connection->out.unsent))
        burst_overflowed(fabric.host, link->endpoint);
    return done;
}

/* Connections that come back wait for the next poll. */
bool fabric_push(struct fabric_endpoint *own) {
    if (list_empty(&own->pending)) return false;
    bool moved = false;
    struct list due;
    list_move(&due, &own->pending);
    LIST_DRAIN (struct connection, connection, &due, out.pending) {
        moved |= frame_push(&connection->out.packets, connection->link, send_fragment);
        moved |= transmit(connection);
    }
    return moved;
}

void fabric_send_control(struct connection *connection, enum message_kind kind) {
    add_message(connection, kind, 0);
    connection->reported = connection->in.next;
    transmit(connection);
}

bool fabric_acknowledged(struct connection *connection, uint32_t taken) {
    if ((int32_t)(taken - connection->out.acknowledged) <= 0) return true;
    if ((int32_t)(taken - connection->out.numbered) > 0) return false;
    connection->out.acknowledged = taken;
    fabric_push_later(connection);
    return true;
}

void fabric_drop_messages(struct list *messages) {
    LIST_FOR_EACH_ITEM (struct message, message, messages, queue) free(message);
}
