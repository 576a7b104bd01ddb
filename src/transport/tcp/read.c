/* The receiving half of the TCP transport. Headers and short payloads pass through one buffer that
 * all connections share. The rest of a long payload goes straight to its place. */
#include "transport/tcp/loan.h"

#include <errno.h>
#include <sys/socket.h>

enum {
    /* Whatever payload lies in this much is copied twice, which costs no more than a further
     * system call would (pingpong-32K). */
    READ_AHEAD = 48 << 10,
    INBOX_BYTES = 128 << 10,
    /* So that one busy sender cannot keep a poll from returning. */
    READS_PER_POLL = 16,
};

static _Alignas(CACHE_LINE) char inbox[INBOX_BYTES];

static void count_payload(struct connection *connection, size_t bytes) {
    connection->received += bytes;
    if (connection->received < connection->expected) return;
    if (connection->sink) connection->sink->filled(connection->sink);
    if (connection->owes_receipt) tcp_send_receipt(connection);
}

/* Returns how many of the bytes belonged to the payload. */
static size_t take_payload(struct connection *connection, const char *data, size_t available) {
    size_t bytes = min_size(available, connection->expected - connection->received);
    sink_write(connection->sink, connection->received, data, bytes);
    count_payload(connection, bytes);
    return bytes;
}

/* Returns the bytes used, or 0 if the frame's header is not all there. */
static size_t take_frame(struct connection *connection, const char *data, size_t available) {
    union frame frame;
    if (available < sizeof frame) return 0;
    memcpy(&frame, data, sizeof frame);
    if (UNLIKELY(frame.kind == FRAME_GOODBYE)) {
        connection_close(connection);
        return available;
    }
    if (UNLIKELY(frame.kind == FRAME_RECEIPT) && loans_take_receipt(connection))
        return sizeof frame;
    if (frame.kind >= PACKET_KINDS || !packet_handlers[frame.kind] ||
        frame.header_bytes > PACKET_HEADER_MAX) {
        connection_lost(connection, "it sent a malformed packet");
        return available;
    }
    size_t head_bytes = sizeof frame + frame.header_bytes, bytes = frame.payload_bytes;
    if (available < head_bytes) return 0;
    _Alignas(8) char header[PACKET_HEADER_MAX] = {0};
    memcpy(header, data + sizeof frame, frame.header_bytes);
    if (LIKELY(bytes <= available - head_bytes)) {
        packet_deliver(connection->link, frame.kind, header, data + head_bytes, bytes);
        if (UNLIKELY(frame.asks_receipt)) tcp_send_receipt(connection);
        return head_bytes + bytes;
    }
    connection->owes_receipt = frame.asks_receipt;
    connection->received = 0;
    connection->expected = bytes;
    connection->sink =
        packet_handlers[frame.kind](connection->link, frame.kind, header, NULL, bytes);
    return head_bytes;
}

static void take_inbox(struct connection *connection, size_t available) {
    const char *data = inbox;
    for (size_t used = 1; available && used; data += used, available -= used)
        used = connection->received < connection->expected
                   ? take_payload(connection, data, available)
                   : take_frame(connection, data, available);
    connection->head_bytes = available;
    memcpy(connection->head, data, available);
}

/* The part of the sink that the kernel can fill. */
static struct iovec direct_backlog(const struct connection *connection) {
    if (connection->received == connection->expected || !connection->sink) return (struct iovec){0};
    const struct buffer *buffer = &connection->sink->buffer;
    size_t end = min_size(buffer->bytes, connection->expected);
    if (buffer->type || connection->received >= end) return (struct iovec){0};
    return (struct iovec){buffer->base + connection->received, end - connection->received};
}

/* True if anything happened. Sets `*more` if there may be more to read. */
static bool read_once(struct connection *connection, bool *more) {
    struct iovec direct = direct_backlog(connection);
    size_t kept = connection->head_bytes;
    size_t staged = connection->expected - connection->received - direct.iov_len;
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
    if (placed) count_payload(connection, placed);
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
