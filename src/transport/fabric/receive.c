/* The receiving half of the libfabric transport. A fixed set of receives serves all peers, and
 * each is posted again as soon as its message has been read. */
#include "base/error.h"
#include "base/memory.h"
#include "boot/boot.h"
#include "transport/fabric/connection.h"

enum { RECEIVES = 64 };

struct incoming {
    struct operation operation;
    struct list queue;
    struct fabric_endpoint *own;
    struct message_head head;
    char body[MESSAGE_BYTES - sizeof(struct message_head)];
};

static bool take_fragment(struct connection *connection, const struct message_head *head,
                          size_t bytes) {
    if (!connection->link && !fabric.closing)
        fabric.host->link_to(connection->own->number, process_of(job.id, connection->rank));
    if ((!connection->link && !fabric.closing) ||
        head->number - connection->in.next >= fabric.window ||
        !sequence_take(&connection->in, connection->link, head->number, (const char *)(head + 1),
                       fabric.closing ? 0 : bytes - sizeof *head))
        return false;
    if (connection->in.next - connection->reported >= fabric.window / 2)
        fabric_send_control(connection, CONTROL_TAKEN);
    return true;
}

void fabric_take(struct fabric_endpoint *own, const struct message_head *head, size_t bytes) {
    if (bytes < sizeof *head || bytes > MESSAGE_BYTES || head->key != ofi.key ||
        (unsigned)head->sender >= (unsigned)job.size)
        return; /* An outsider's. */
    struct connection *connection = fabric_connection(own, head->sender);
    if (UNLIKELY(connection->link && connection->link->failed)) return;
    if (head->kind > CONTROL_RELEASED || !fabric_acknowledged(connection, head->taken) ||
        (head->kind == MESSAGE_FRAGMENT && !take_fragment(connection, head, bytes)))
        fabric_lost(connection, FRAME_MALFORMED_TEXT);
    else if (head->kind >= CONTROL_CLOSING && !own->number)
        closing_hear(head->kind);
}

/* A receive fails when a connection breaks beneath it, which the sender or the launcher reports,
 * or when an outsider has sent too much. */
static void receive_completed(struct operation *operation, const char *failure) {
    struct incoming *receive = CONTAINER_OF(operation, struct incoming, operation);
    if (!failure) fabric_take(receive->own, &receive->head, operation->received);
    list_append(&receive->own->unposted, &receive->queue);
}

void fabric_post_receives(struct fabric_endpoint *own) {
    LIST_FOR_EACH_ITEM (struct incoming, receive, &own->unposted, queue) {
        ssize_t status = fi_recv(own->port.handle, &receive->head, MESSAGE_BYTES, NULL,
                                 FI_ADDR_UNSPEC, &receive->operation);
        if (status == -FI_EAGAIN) return;
        if (status) fatal("libfabric cannot receive: %s", libfabric.strerror((int)-status));
        list_remove(&receive->queue);
    }
}

int fabric_open_receives(struct fabric_endpoint *own) {
    struct incoming *receives = own->receives =
        allocate(RECEIVES, sizeof *receives, "libfabric's receives");
    if (!receives) return SL_ERR_NO_MEM;
    for (int index = 0; index < RECEIVES; index++) {
        receives[index].operation.completed = receive_completed;
        receives[index].own = own;
        list_append(&own->unposted, &receives[index].queue);
    }
    fabric_post_receives(own);
    return SL_SUCCESS;
}
