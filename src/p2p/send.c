/* Starts sends. A short one with credit goes straight into the peer's ring and needs no request. */
#include "p2p/send.h"

#include "base/clock.h"
#include "boot/boot.h"
#include "engine/ledger.h"
#include "p2p/bsend.h"
#include "p2p/credit.h"
#include "p2p/held.h"
#include "p2p/p2p.h"
#include "p2p/receive.h"
#include "p2p/rendezvous.h"
#include "transport/transports.h"

void send_destroy(struct object *object) {
    struct send *send = (struct send *)object;
    buffer_release(&send->packet.payload);
    pool_return(&endpoints[object->endpoint].p2p->sends, &send->request);
}

static int cancel(struct request *request) {
    struct send *send = (struct send *)request;
    if (!request_pending(request) || send->cancelling) return SL_SUCCESS;
    send->cancelling = true;
    if (send->stage == SEND_HELD)
        held_cancel(send);
    else if (send->stage == SEND_ANNOUNCED)
        rendezvous_cancel(send);
    return SL_SUCCESS;
}

static const struct request_methods methods = {.kind = REQUEST_SEND, .cancel = cancel};

void send_complete_cancelled(struct send *send) {
    send->request.status.cancelled = true;
    request_complete(&send->request);
}

struct send *send_new(struct peer *peer, struct envelope envelope, const struct buffer *data,
                      struct object *owner) {
    struct send *send = (struct send *)pool_take(&p2p_of(peer)->sends, &methods, owner, peer);
    if (!send) return NULL;
    send->request.status = STATUS_EMPTY;
    buffer_assign(&send->packet.payload, data);
    buffer_retain(data);
    send->envelope = envelope;
    send->eager = data->bytes <= peer->link.eager_limit;
    send->blocking = send->cancelling = false;
    send->date = clock_date();
    return send;
}

int64_t send_cost(const struct send *send) {
    return credit_cost(send->eager ? send->packet.payload.bytes : 0);
}

static void packet_sent(struct packet *packet) {
    p2p_complete(&CONTAINER_OF(packet, struct send, packet)->request, &packet->payload);
}

void send_post(struct send *send, uint8_t kind, const void *header, size_t header_bytes) {
    send->stage = SEND_MOVING;
    send->packet.kind = kind;
    send->packet.header_bytes = (uint8_t)header_bytes;
    send->packet.sent = packet_sent;
    copy_short(send->packet.header, header, header_bytes);
    if (peer_post(send->request.awaited, &send->packet)) packet_sent(&send->packet);
}

void send_launch(struct send *send) {
    assert(send->request.awaited->credit >= send_cost(send));
    send->request.awaited->credit -= send_cost(send);
    if (send->eager)
        send_post(send, PACKET_EAGER, &send->envelope, sizeof send->envelope);
    else
        rendezvous_announce(send);
}

static ALWAYS_INLINE bool send_short(const struct buffer *data, int dest, int tag,
                                     const struct context *context, bool in_cell) {
    size_t bytes = data->bytes;
    if (data->type || dest < 0 || bytes > PIECE_BYTES ||
        in_cell != (bytes <= CELL_BODY - sizeof(struct envelope)))
        return false;
    struct peer *peer = context->peers[dest];
    if (!peer || !peer->link.ring || peer->holding || bytes > peer->link.eager_limit ||
        peer->credit < credit_cost(bytes))
        return false;
    struct envelope envelope = {context->id, context->rank, tag};
    bool sent = in_cell ? ring_send_short(peer->link.ring, PACKET_EAGER, &envelope, sizeof envelope,
                                          data->base, bytes)
                        : ring_send_piece(peer->link.ring, PACKET_EAGER, &envelope, sizeof envelope,
                                          data->base, bytes);
    if (!sent) return false;
    peer->credit -= credit_cost(bytes);
    tally_message(&peer->traffic.sent, bytes);
    return true;
}

/* The same for a network. */
static NOINLINE bool inject(const struct buffer *data, int dest, int tag,
                            const struct context *context) {
    struct peer *peer = dest < 0 ? NULL : context->peers[dest];
    size_t bytes = data->bytes;
    if (!peer || !peer->link.transport->inject || data->type || peer->holding ||
        bytes > peer->link.eager_limit || peer->credit < credit_cost(bytes) || job.keeps_ledger)
        return false;
    struct envelope envelope = {context->id, context->rank, tag};
    if (!peer->link.transport->inject(&peer->link, PACKET_EAGER, &envelope, sizeof envelope,
                                      data->base, bytes))
        return false;
    peer->endpoint->dealings++;
    peer->credit -= credit_cost(bytes);
    tally_message(&peer->traffic.sent, bytes);
    return true;
}

static ALWAYS_INLINE bool send_at_once(const struct buffer *data, int dest, int tag,
                                       const struct context *context) {
    return send_short(data, dest, tag, context, true) ||
           (networks.count && inject(data, dest, tag, context));
}

/* Whether the peer is this process, with no earlier message to itself on its way. */
static bool is_quiet_self(const struct peer *peer) {
    return peer->link.local_rank == job.local_rank && !job.keeps_ledger &&
           peer->traffic.sent.messages == peer->traffic.received.messages;
}

/* After a driver's failure, the usual way tells which operations it concerns. */
static bool copy_to_self(struct peer *peer, const struct buffer *room, const struct buffer *data) {
    buffer_copy(room, data, data->bytes);
    if (UNLIKELY(gpus.failed)) return false;
    tally_message(&peer->traffic.sent, data->bytes);
    tally_message(&peer->traffic.received, data->bytes);
    return true;
}

/* Periodic boundaries make a rank its own neighbour. Then one copy is enough. */
static bool send_to_posted(struct peer *peer, struct envelope envelope, const struct buffer *data) {
    struct match_queues *queues = &p2p_of(peer)->queues;
    struct posted *posted = posted_find(queues, envelope);
    struct receive *receive = posted ? receive_of(posted) : NULL;
    if (!receive || receive->claiming || data->bytes > receive->sink.buffer.bytes ||
        !copy_to_self(peer, &receive->sink.buffer, data))
        return false;
    posted_remove(queues, posted);
    receive_bind(receive, envelope, data->bytes);
    request_complete(&receive->request);
    return true;
}

bool send_to_own_receive(const struct buffer *data, int tag, const struct buffer *room,
                         const struct context *context, int rank) {
    struct peer *peer = context_peer(context, rank);
    struct match_queues *queues = &context->p2p->queues;
    struct envelope envelope = {context->id, rank, tag};
    if (!is_quiet_self(peer) || data->bytes > room->bytes || posted_find(queues, envelope) ||
        unexpected_find(queues, envelope))
        return false;
    return copy_to_self(peer, room, data);
}

static NOINLINE int start(const struct buffer *data, int dest, int tag, struct context *context,
                          enum send_mode mode, bool blocking, struct request **request) {
    *request = &request_finished;
    if (dest == SL_PROC_NULL) return SL_SUCCESS;
    if (mode == SEND_BUFFERED) return bsend_start(data, dest, tag, context);
    struct peer *peer = context_peer(context, dest);
    struct envelope envelope = {context->id, context->rank, tag};
    if ((UNLIKELY(is_quiet_self(peer)) && data->bytes > CELL_BODY &&
         send_to_posted(peer, envelope, data)) ||
        (mode == SEND_STANDARD && send_short(data, dest, tag, context, false)))
        return SL_SUCCESS;
    struct send *send = send_new(peer, envelope, data, context->owner);
    if (!send) return SL_ERR_NO_MEM;
    send->eager &= mode != SEND_SYNCHRONOUS;
    send->blocking = blocking;
    tally_message(&peer->traffic.sent, data->bytes);
    if (UNLIKELY(job.keeps_ledger))
        ledger_count_sent(context->is_collective ? LEDGER_COLLECTIVE : LEDGER_POINT_TO_POINT,
                          peer->link.process, data->bytes);
    *request = &send->request;
    if (LIKELY(!peer->holding && peer->credit >= send_cost(send)))
        send_launch(send);
    else
        held_add(send);
    return SL_SUCCESS;
}

int p2p_isend(const struct buffer *data, int dest, int tag, struct context *context,
              enum send_mode mode, struct request **request) {
    if (UNLIKELY(mode != SEND_STANDARD || !send_at_once(data, dest, tag, context)))
        return start(data, dest, tag, context, mode, false, request);
    *request = &request_finished;
    return SL_SUCCESS;
}

static NOINLINE int send_and_wait(const struct buffer *data, int dest, int tag,
                                  struct context *context, enum send_mode mode) {
    struct request *request;
    int error = start(data, dest, tag, context, mode, true, &request);
    return error ? error : request_finish(request, NULL);
}

int p2p_send(const struct buffer *data, int dest, int tag, struct context *context,
             enum send_mode mode) {
    if (LIKELY(mode == SEND_STANDARD && send_at_once(data, dest, tag, context))) return SL_SUCCESS;
    return send_and_wait(data, dest, tag, context, mode);
}
