/* A datagram network's sending half. A packet is done once it is copied into fragments. While those
 * have not left, later packets join the last of them. */
#include "base/copy.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "transport/burst.h"
#include "transport/datagram.h"

/* A connection with no datagram may always have one, so that no slow peer holds up another. */
enum { DATAGRAMS_PER_PEER = 32, DATAGRAMS_IN_ALL = 192 };

/* After the first few of a burst, short packets share datagrams. Those are kept small enough for
 * the receiver to work beside the sender (ucx/stream-tiny). */
enum { SENT_AT_ONCE = 2, MOST_GATHERED = 16 };

/* The library takes longer data from the program's buffer, if it can do so at once. */
enum { SHORTEST_TAIL = 2 << 10 };

void datagram_push_later(struct datagram_connection *connection) {
    if (list_empty(&connection->out.pending) &&
        !(list_empty(&connection->out.unsent) && list_empty(&connection->out.packets)))
        list_append(&connection->own->pending, &connection->out.pending);
}

/* The spares are no more than were ever in use at once. */
static void recycle(struct datagram *datagram) {
    struct datagram_connection *connection = datagram->connection;
    connection->out.datagrams--;
    connection->own->datagrams--;
    list_remove(&datagram->queue);
    list_append(connection->own->spares.next, &datagram->queue);
}

void datagram_sent(struct datagram *datagram, const char *failure) {
    if (failure) datagram_lost(datagram->connection, failure);
    recycle(datagram);
    datagram_push_later(datagram->connection);
}

/* Fragments go to the back, and the rest, which no window holds up, to the front. */
static ALWAYS_INLINE struct datagram *add_datagram(struct datagram_connection *connection,
                                                   enum datagram_kind kind, uint16_t number) {
    struct datagram *datagram =
        list_pop(&connection->own->spares, offsetof(struct datagram, queue));
    if (UNLIKELY(!datagram))
        datagram = must_allocate_bytes(sizeof *datagram + datagrams.network.most_bytes,
                                       "outgoing packets");
    datagram->connection = connection;
    datagram->bytes = sizeof datagram->head;
    datagram->packets = 0;
    datagram->tail_bytes = 0;
    datagram->head = (struct datagram_head){(uint32_t)job.rank, kind, number, 0};
    list_append(kind == DATAGRAM_FRAGMENT ? &connection->out.unsent : connection->out.unsent.next,
                &datagram->queue);
    connection->out.datagrams++;
    connection->own->datagrams++;
    return datagram;
}

/* A library gives the same answer for a peer that computes as for one that it cannot reach. */
static NOINLINE void count_refusal(struct datagram_connection *connection) {
    static atomic_bool warned;
    int64_t refused = stopwatch_read(&connection->out.refused, SECOND / 2);
    datagram_push_later(connection);
    if (warned || refused < settings.fabric_timeout * SECOND) return;
    warned = true;
    warn_user("%s has taken nothing for rank %d on %s in %d s. Unless that rank is computing or "
              "stopped, it is out of reach: check the network and the setting fabric_domain",
              datagrams.network.title, connection->rank,
              boot_host_name(boot_host_of(connection->rank)), (int)settings.fabric_timeout);
}

static ALWAYS_INLINE bool transmit_one(struct datagram_connection *connection,
                                       struct datagram *datagram) {
    if (UNLIKELY(!connection->has_address) ||
        (datagram->head.kind == DATAGRAM_FRAGMENT &&
         (uint16_t)(datagram->head.number - connection->out.acknowledged) >= datagrams.window))
        return false;
    datagram->head.taken = (uint16_t)connection->in.next;
    enum datagram_status status = datagrams.network.send(datagram);
    /* Most libraries move nothing unless they are polled. */
    datagrams.host->needs_polling(connection->own->number);
    if (UNLIKELY(status == DATAGRAM_NO_ROOM)) {
        count_refusal(connection);
        return false;
    }
    connection->reported = (uint16_t)connection->in.next;
    connection->out.refused = (struct stopwatch){0};
    if (status == DATAGRAM_GONE) {
        recycle(datagram);
    } else {
        list_remove(&datagram->queue);
        list_append(&connection->own->with_network, &datagram->queue);
    }
    return true;
}

static bool transmit(struct datagram_connection *connection) {
    bool moved = false;
    LIST_FOR_EACH_ITEM (struct datagram, datagram, &connection->out.unsent, queue) {
        if (!transmit_one(connection, datagram)) break;
        moved = true;
    }
    return moved;
}

static struct datagram *last_fragment(struct datagram_connection *connection) {
    struct list *unsent = &connection->out.unsent;
    struct datagram *last = list_item(unsent, unsent->previous, offsetof(struct datagram, queue));
    return last && last->head.kind == DATAGRAM_FRAGMENT ? last : NULL;
}

/* NULL if the connection may not have another yet. */
static ALWAYS_INLINE struct datagram *fragment_with_room(struct datagram_connection *connection,
                                                         size_t bytes) {
    struct datagram *last = last_fragment(connection);
    if (last && last->bytes + bytes <= datagrams.network.most_bytes) return last;
    if (last && !connection->out.refused.last) transmit(connection);
    if (connection->out.datagrams >=
        (connection->own->datagrams < DATAGRAMS_IN_ALL ? DATAGRAMS_PER_PEER : 1))
        return NULL;
    return add_datagram(connection, DATAGRAM_FRAGMENT, connection->out.numbered++);
}

static bool send_fragment(struct link *link, struct packet *packet) {
    struct datagram_connection *connection = link->state;
    if (UNLIKELY(link->failed)) return fragment_drop(link, packet);
    size_t head_bytes = packet->position ? 0 : frame_head_bytes(packet);
    struct datagram *fragment = fragment_with_room(connection, max_size(head_bytes, 1));
    if (!fragment) return false;
    size_t bytes = min_size(frame_payload_left(packet),
                            datagrams.network.most_bytes - fragment->bytes - head_bytes);
    char *end = fragment->frames + fragment->bytes - sizeof fragment->head;
    fragment->packets++;
    if (bytes < SHORTEST_TAIL || packet->payload.type ||
        connection->out.unsent.next != &fragment->queue || connection->out.refused.last ||
        (link->corked && bytes == frame_payload_left(packet))) {
        fragment->bytes += (uint32_t)frame_cut(end, packet, bytes);
        return true;
    }
    fragment->bytes += (uint32_t)((head_bytes ? frame_write_head(end, packet) : 0) + bytes);
    fragment->tail = packet->payload.base + frame_advance(packet, bytes);
    fragment->tail_bytes = bytes;
    if (!transmit_one(connection, fragment)) datagram_copy_tail(fragment);
    return true;
}

/* Whether the last fragment should wait for more packets, until the next poll at most. */
static ALWAYS_INLINE bool gathers(struct datagram_connection *connection,
                                  const struct datagram *last) {
    const struct datagram_endpoint *own = connection->own;
    connection->out.burst =
        connection->out.burst_poll == own->polls ? connection->out.burst + 1 : 1;
    connection->out.burst_poll = own->polls;
    if (connection->out.burst <= SENT_AT_ONCE && !connection->link->corked) return false;
    if (!last || last->packets >= MOST_GATHERED || last->bytes > datagrams.network.most_bytes / 2 ||
        !(connection->link->corked || own->polls % 2 || burst_grows(own->number)))
        return false;
    if (list_empty(&connection->out.pending)) {
        datagram_push_later(connection);
        datagrams.host->needs_polling(own->number);
    }
    return true;
}

static NOINLINE void leave_for_poll(struct datagram_connection *connection) {
    datagram_push_later(connection);
    burst_overflowed(datagrams.host, connection->own->number);
}

bool datagram_post(struct link *link, struct packet *packet) {
    struct datagram_connection *connection = link->state;
    bool first = list_empty(&connection->out.packets),
         done = frame_post(&connection->out.packets, link, packet, send_fragment);
    if (done && gathers(connection, last_fragment(connection))) return true;
    if (first && !connection->out.refused.last) transmit(connection);
    if (!done || !list_empty(&connection->out.unsent)) leave_for_poll(connection);
    return done;
}

bool datagram_inject(struct link *link, uint8_t kind, const void *header, size_t header_bytes,
                     const void *payload, size_t bytes) {
    struct datagram_connection *connection = link->state;
    size_t head_bytes = sizeof(union frame) + header_bytes;
    struct datagram *fragment = bytes < SHORTEST_TAIL &&
                                        head_bytes + SHORTEST_TAIL < datagrams.network.most_bytes &&
                                        list_empty(&connection->out.packets) && !link->failed
                                    ? fragment_with_room(connection, head_bytes + bytes)
                                    : NULL;
    if (!fragment) return false;
    char *end = fragment->frames + fragment->bytes - sizeof fragment->head;
    fragment->bytes += (uint32_t)(head_bytes + bytes);
    fragment->packets++;
    frame_write(end, kind, header, header_bytes, bytes);
    if (bytes <= COPY_SHORT_MAX)
        copy_short(end + head_bytes, payload, bytes);
    else
        memcpy(end + head_bytes, payload, bytes);
    if (!gathers(connection, fragment) &&
        (connection->out.unsent.next != &fragment->queue || connection->out.refused.last ||
         !transmit_one(connection, fragment)))
        leave_for_poll(connection);
    return true;
}

/* Connections that come back wait for the next poll. */
bool datagram_push(struct datagram_endpoint *own) {
    bool moved = false;
    struct list due;
    list_move(&due, &own->pending);
    LIST_DRAIN (struct datagram_connection, connection, &due, out.pending)
        for (bool again = true; again; moved |= again) {
            again = frame_push(&connection->out.packets, connection->link, send_fragment);
            again |= transmit(connection);
        }
    return moved;
}

void datagram_cut_off(struct datagram_connection *connection) {
    connection->link->failed = true;
    sequence_cut(&connection->in);
    LIST_FOR_EACH_ITEM (struct datagram, datagram, &connection->out.unsent, queue)
        recycle(datagram);
    datagrams.network.disconnect(connection);
    frame_push(&connection->out.packets, connection->link, send_fragment);
    list_remove(&connection->out.pending);
}

void datagram_send_control(struct datagram_connection *connection, enum datagram_kind kind) {
    add_datagram(connection, kind, 0);
    connection->reported = (uint16_t)connection->in.next;
    transmit(connection);
}
