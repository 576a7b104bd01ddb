/* The sending half of the TCP transport. A system call costs as much as hundreds of short packets'
 * bytes, so a lone packet leaves at once and those that follow hard on it leave together. */
#include "base/clock.h"
#include "base/error.h"
#include "transport/burst.h"
#include "transport/tcp/connection.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>

enum {
    /* Payloads up to this are gathered by copying, and longer ones by the kernel. */
    SHORT_PAYLOAD = 2 << 10,
    PIECES_MAX = 64,
    /* Posts that are further apart than this are no burst. */
    BURST_GAP = 3 * MICROSECOND,
    /* Later packets of a burst stay queued until the next poll. Waiting for one polls, so this
     * delays no blocking send (stream-tiny). */
    BURST_SENT_AT_ONCE = 2,
    /* The same for a program that may compute next. So many take as long as waking the helper. */
    BURST_SENT_AT_ONCE_IF_WARY = 8,
    /* Still later ones are copied and called done, so that blocking sends are gathered too. */
    BURST_BEFORE_COPYING = 64,
    COPIES_MAX = 128,
    /* So many corked packets of this length leave a batch room for one more (tcp/put-small). */
    CORKED_MAX = 4,
    LONGEST_CORKED = 32 << 10,
};

/* What one system call will write. */
struct batch {
    struct iovec pieces[PIECES_MAX];
    size_t count, staged, bytes;
    char *stage;
};

static void add_piece(struct batch *batch, char *data, size_t bytes) {
    struct iovec *last = batch->count ? &batch->pieces[batch->count - 1] : NULL;
    if (last && (char *)last->iov_base + last->iov_len == data)
        last->iov_len += bytes;
    else
        batch->pieces[batch->count++] = (struct iovec){data, bytes};
    batch->bytes += bytes;
}

static char *add_staged(struct batch *batch, size_t bytes) {
    char *place = batch->stage + batch->staged;
    add_piece(batch, place, bytes);
    batch->staged += bytes;
    return place;
}

/* Adds what remains of a packet, or as much as fits. True if there is room for another. */
static bool add_packet(struct batch *batch, const struct packet *packet) {
    const struct buffer *payload = &packet->payload;
    size_t head_bytes = frame_head_bytes(packet), done = packet->position;
    if (done < head_bytes) {
        char head[FRAME_HEAD_MAX];
        frame_write_head(head, packet);
        memcpy(add_staged(batch, head_bytes - done), head + done, head_bytes - done);
        done = head_bytes;
    }
    size_t offset = done - head_bytes, left = payload->bytes - offset;
    if (!payload->type && left > SHORT_PAYLOAD) {
        add_piece(batch, payload->base + offset, left);
    } else if (left) {
        size_t bytes = min_size(left, STAGE_BYTES - batch->staged);
        buffer_read(payload, offset, add_staged(batch, bytes), bytes);
    }
    return batch->count + 2 <= PIECES_MAX && batch->staged + FRAME_HEAD_MAX < STAGE_BYTES;
}

static void batch_of_queue(struct batch *batch, struct connection *connection) {
    batch->count = batch->staged = batch->bytes = 0;
    batch->stage = connection->tcp->stage;
    connection->corked = 0;
    LIST_FOR_EACH_ITEM (struct packet, packet, &connection->queue, queue)
        if (!add_packet(batch, packet)) break;
}

/* Returns the bytes written. On a broken connection that is all of them: only the reader can tell
 * whether the peer said goodbye first. */
static size_t write_batch(struct connection *connection, struct batch *batch) {
    struct msghdr message = {.msg_iov = batch->pieces, .msg_iovlen = batch->count};
    ssize_t sent = batch->count == 1 ? send(connection->socket, batch->pieces[0].iov_base,
                                            batch->bytes, MSG_NOSIGNAL)
                                     : sendmsg(connection->socket, &message, MSG_NOSIGNAL);
    if (LIKELY(sent == (ssize_t)batch->bytes)) return batch->bytes;
    if (sent < 0 && errno == EFAULT) fatal("cannot send: a buffer is not all readable memory");
    if (sent < 0 && errno != EAGAIN && errno != ENOBUFS && errno != ENOMEM) {
        shutdown(connection->socket, SHUT_WR); /* Whatever the cause, nothing may follow a gap. */
        return batch->bytes;
    }
    connection->full = true;
    connection_watch(connection);
    return sent < 0 ? 0 : (size_t)sent;
}

/* Counts bytes as sent. The callbacks may add to the queue. */
static void advance_queue(struct connection *connection, size_t bytes) {
    for (struct packet *packet;
         bytes && (packet = LIST_FIRST(struct packet, &connection->queue, queue));) {
        size_t part = min_size(bytes, frame_left(packet));
        bytes -= part;
        packet->position += part;
        if (frame_left(packet)) return;
        list_remove(&packet->queue);
        connection->tcp->unfinished--;
        packet->sent(packet);
    }
}

static size_t write_some(struct connection *connection) {
    struct batch batch;
    batch_of_queue(&batch, connection);
    return write_batch(connection, &batch);
}

static bool write_queue(struct connection *connection) {
    size_t written = connection->state == CLOSED ? SIZE_MAX : write_some(connection);
    advance_queue(connection, written);
    if (list_empty(&connection->queue)) connection->copies = 0;
    return written;
}

bool tcp_drop_tokens(struct connection *connection) {
    LIST_FOR_EACH_ITEM (const struct packet, packet, &connection->queue, queue)
        if (packet->kind != PACKET_TOKEN) return false;
    advance_queue(connection, SIZE_MAX);
    connection->copies = 0;
    return true;
}

static bool can_write(const struct connection *connection) {
    return !list_empty(&connection->queue) &&
           (connection->state == CLOSED || (connection->state == OPEN && !connection->full));
}

void tcp_flush_later(struct connection *connection) {
    if (can_write(connection) && list_empty(&connection->unflushed))
        list_append(&connection->tcp->unflushed, &connection->unflushed);
}

bool tcp_flush(struct tcp_endpoint *tcp) {
    bool moved = false;
    LIST_DRAIN (struct connection, connection, &tcp->unflushed, unflushed) {
        if (!can_write(connection)) continue;
        moved |= write_queue(connection);
        tcp_flush_later(connection);
        connection->last_post = connection->burst ? clock_nanoseconds() : 0;
        /* Only now, since most posts that a poll gathers leave with it. */
        if (connection->full) tcp_host->needs_polling(tcp->number);
    }
    tcp->gathering = false;
    return moved;
}

static void enqueue(struct connection *connection, struct packet *packet) {
    connection->corked = 0;
    list_append(&connection->queue, &packet->queue);
    connection->tcp->unfinished++;
    tcp_flush_later(connection);
    const struct tcp_endpoint *tcp = connection->tcp;
    struct burst_habit *habit = &burst_habits[tcp->number];
    if (!tcp->gathering && habit->open_since && !burst_may_wait(habit))
        tcp_host->needs_polling_soon(tcp->number);
    else if (!tcp->gathering || !can_write(connection))
        tcp_host->needs_polling(tcp->number);
}

/* Whether a packet may be written at once, with whatever is ahead of it. */
static bool is_next(const struct connection *connection) {
    return list_empty(&connection->queue) || connection->corked;
}

static bool write_now(struct connection *connection, struct packet *packet) {
    while (!connection->full) {
        struct batch batch;
        batch_of_queue(&batch, connection);
        size_t ahead = batch.bytes;
        add_packet(&batch, packet);
        size_t written = write_batch(connection, &batch);
        advance_queue(connection, min_size(written, ahead));
        packet->position += written - min_size(written, ahead);
        if (!frame_left(packet)) return true;
    }
    return false;
}

static bool post_short(struct connection *connection, struct packet *packet) {
    struct burst_habit *habit = &burst_habits[connection->tcp->number];
    int64_t now = clock_nanoseconds();
    connection->burst = now - connection->last_post < BURST_GAP ? connection->burst + 1 : 1;
    connection->last_post = now;
    bool first = is_next(connection), is_tail = connection->burst > BURST_SENT_AT_ONCE;
    if (is_tail || !first) burst_extend(habit, now);
    if (first &&
        (!is_tail || (connection->burst <= BURST_SENT_AT_ONCE_IF_WARY && !burst_may_wait(habit)))) {
        bool done = write_now(connection, packet);
        connection->last_post = clock_nanoseconds();
        if (is_tail) habit->open_since = connection->last_post;
        return done;
    }
    if (connection->burst <= BURST_BEFORE_COPYING || connection->copies == COPIES_MAX) return false;
    connection->copies++;
    enqueue(connection, packet_copy(packet));
    return true;
}

bool tcp_post(struct link *link, struct packet *packet) {
    struct connection *connection = link->state;
    if (UNLIKELY(connection->state != OPEN)) {
        if (connection->state == CLOSED) return true;
        if (connection->state == UNUSED) connection_dial(connection);
    } else if (link->corked && is_next(connection) && connection->corked < CORKED_MAX &&
               packet->payload.bytes <= LONGEST_CORKED) {
        uint32_t corked = connection->corked;
        enqueue(connection, packet_copy(packet));
        connection->corked = corked + 1;
        return true;
    } else if (!connection->tcp->gathering) {
        if (packet->payload.bytes <= SHORT_PAYLOAD
                ? post_short(connection, packet)
                : is_next(connection) && write_now(connection, packet))
            return true;
    }
    enqueue(connection, packet);
    return false;
}
