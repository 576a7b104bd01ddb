/* The receiving half of the TCP transport. Headers and short payloads pass through one buffer that
 * an endpoint's connections share. The rest of a long payload goes straight to its place. */
#include "transport/tcp/connection.h"

#include <errno.h>
#include <sys/socket.h>

enum {
    /* Whatever payload lies in this much is copied twice, which costs no more than a further
     * system call would (pingpong-mid). */
    READ_AHEAD = 48 << 10,
    /* So that one busy sender cannot keep a poll from returning. */
    READS_PER_POLL = 16,
};

/* Returns the bytes used, or 0 if a frame's head is not all there. */
static size_t take_some(struct connection *connection, const char *data, size_t available) {
    if (!reassembly_missing(&connection->in)) {
        union frame frame;
        if (available < sizeof frame) return 0;
        memcpy(&frame, data, sizeof frame);
        if (UNLIKELY(frame.kind == FRAME_GOODBYE)) {
            connection_close(connection);
            return available;
        }
    }
    size_t used = reassembly_take(&connection->in, connection->link, data, available);
    if (UNLIKELY(used == FRAME_MALFORMED)) {
        connection_lost(connection, FRAME_MALFORMED_TEXT);
        return available;
    }
    return used;
}

static void take_inbox(struct connection *connection, size_t available) {
    const char *data = connection->tcp->inbox;
    for (size_t used = 1; available && used; data += used, available -= used)
        used = take_some(connection, data, available);
    connection->head_bytes = available;
    memcpy(connection->head, data, available);
}

/* The part of the sink that the kernel can fill. */
static struct iovec direct_room(const struct connection *connection) {
    if (!reassembly_missing(&connection->in) || !connection->in.sink) return (struct iovec){0};
    const struct buffer *buffer = &connection->in.sink->buffer;
    size_t end = min_size(buffer->bytes, connection->in.expected);
    if (buffer->type || connection->in.received >= end) return (struct iovec){0};
    return (struct iovec){buffer->base + connection->in.received, end - connection->in.received};
}

/* True if anything happened. Sets `*more` if there may be more to read. */
static bool read_once(struct connection *connection, bool *more) {
    char *inbox = connection->tcp->inbox;
    struct iovec direct = direct_room(connection);
    size_t kept = connection->head_bytes;
    size_t staged = reassembly_missing(&connection->in) - direct.iov_len;
    struct iovec pieces[] = {direct,
                             {inbox + kept, min_size(staged + READ_AHEAD, INBOX_BYTES - kept)}};
    struct msghdr message = {.msg_iov = pieces, .msg_iovlen = COUNT_OF(pieces)};
    ssize_t got = direct.iov_len ? recvmsg(connection->socket, &message, 0)
                                 : recv(connection->socket, inbox + kept, pieces[1].iov_len, 0);
    *more = got == (ssize_t)(direct.iov_len + pieces[1].iov_len);
    if (got < 0 && errno == EAGAIN) return false;
    if (got <= 0) {
        connection_lost(connection, got ? strerror(errno) : "it has died, or is cut off");
        return true;
    }
    size_t placed = min_size((size_t)got, direct.iov_len);
    if (placed) reassembly_count(&connection->in, placed);
    memcpy(inbox, connection->head, kept);
    take_inbox(connection, kept + (size_t)got - placed);
    return true;
}

bool tcp_read(struct connection *connection) {
    bool moved = false, more = true;
    for (int reads = 0; more && reads < READS_PER_POLL && connection->state == OPEN; reads++)
        moved |= read_once(connection, &more);
    if (moved) connection->burst = 0;
    return moved;
}
