/* A fixed set of receives serves all peers. Each is posted again once it has been read. */
#include "base/error.h"
#include "base/memory.h"
#include "transport/fabric/ofi.h"

enum { RECEIVES = 64 };

struct incoming {
    struct operation operation;
    struct list queue;
    struct port *port;
    uint64_t key;
    char datagram[];
};

static size_t room(void) {
    return sizeof ofi.key + datagrams.network.most_bytes;
}

/* A receive fails when a connection breaks beneath it, which the sender or the launcher reports,
 * or when an outsider has sent too much. */
static void completed(struct operation *operation, const char *failure) {
    struct incoming *receive = CONTAINER_OF(operation, struct incoming, operation);
    if (!failure && operation->received >= sizeof ofi.key && operation->received <= room() &&
        receive->key == ofi.key)
        datagram_take(receive->port->number, receive->datagram,
                      operation->received - sizeof ofi.key);
    list_append(&receive->port->unposted, &receive->queue);
}

void fabric_post_receives(struct port *port) {
    LIST_FOR_EACH_ITEM (struct incoming, receive, &port->unposted, queue) {
        ssize_t status =
            fi_recv(port->handle, &receive->key, room(), NULL, FI_ADDR_UNSPEC, &receive->operation);
        if (status == -FI_EAGAIN) return;
        if (status) fatal("libfabric cannot receive: %s", libfabric.strerror((int)-status));
        list_remove(&receive->queue);
    }
}

int fabric_open_receives(struct port *port) {
    size_t each = round_up(sizeof(struct incoming) + room(), CACHE_LINE);
    if (!(port->receives = allocate(RECEIVES, each, "libfabric's receives"))) return SL_ERR_NO_MEM;
    for (size_t index = 0; index < RECEIVES; index++) {
        struct incoming *receive = (struct incoming *)(port->receives + index * each);
        receive->operation.completed = completed;
        receive->port = port;
        list_append(&port->unposted, &receive->queue);
    }
    fabric_post_receives(port);
    return SL_SUCCESS;
}
