/* Starts receives. A blocking one with nothing queued reads a short message straight from its
 * sender's ring and needs no request. */
#include "p2p/receive.h"

#include "base/error.h"
#include "os/peer_copy.h"
#include "p2p/arrival.h"
#include "p2p/credit.h"
#include "p2p/failure.h"
#include "p2p/fetch.h"
#include "p2p/p2p.h"
#include "p2p/revoked.h"

static NOINLINE void destroy_typed(struct receive *receive) {
    buffer_release(&receive->sink.buffer);
    pool_return(&receive->p2p->receives, &receive->request);
}

void receive_destroy(struct object *object) {
    struct receive *receive = (struct receive *)object;
    if (UNLIKELY(receive->sink.buffer.type))
        destroy_typed(receive);
    else
        pool_return(&receive->p2p->receives, &receive->request);
}

static int cancel(struct request *request) {
    struct receive *receive = (struct receive *)request;
    if (receive->matched) return SL_SUCCESS;
    posted_remove(&receive->p2p->queues, &receive->posted);
    receive->matched = true;
    request->status = STATUS_EMPTY;
    request->status.cancelled = true;
    request_complete(request);
    return SL_SUCCESS;
}

static void report_truncation(struct request *request) {
    const struct receive *receive = (const struct receive *)request;
    error_record("the message from rank %d with tag %d has %zu bytes, and the receive has room for "
                 "only %zu; raise its count",
                 request->status.source, request->status.tag, receive->message_bytes,
                 receive->sink.buffer.bytes);
}

static bool interrupt(struct request *request, bool gives_up) {
    struct receive *receive = (struct receive *)request;
    if (receive->matched || request->awaited || !wildcard_is_in_doubt(request->owner)) return false;
    request->status = STATUS_EMPTY;
    request->status.error = SL_ERR_PROC_FAILED_PENDING;
    if (gives_up) receive_fail_posted(receive);
    return true;
}

const struct request_methods receive_methods = {
    .kind = REQUEST_RECEIVE, .cancel = cancel, .interrupt = interrupt};
const struct request_methods receive_truncated_methods = {.report = report_truncation};

static void sink_filled(struct sink *sink) {
    p2p_complete(&CONTAINER_OF(sink, struct receive, sink)->request, &sink->buffer);
}

static void sink_cut(struct sink *sink) {
    message_fail(&CONTAINER_OF(sink, struct receive, sink)->request);
}

struct sink *receive_sink(struct receive *receive) {
    receive->sink.cut = sink_cut;
    receive->sink.filled = sink_filled;
    return &receive->sink;
}

ALWAYS_INLINE void receive_post(struct receive *receive, struct envelope pattern) {
    receive->posted.pattern = pattern;
    posted_add(&receive->p2p->queues, &receive->posted);
    if (UNLIKELY(fetch_needed(receive->p2p))) fetch_for_receive(receive);
}

void receive_from_nobody(struct receive *receive) {
    receive->matched = true;
    receive->request.status = STATUS_PROC_NULL;
    request_complete(&receive->request);
}

int p2p_irecv(const struct buffer *room, int source, int tag, struct context *context,
              struct request **request) {
    struct receive *receive =
        receive_new(context->p2p, room, context->owner, source_peer(context, source));
    if (!receive) return SL_ERR_NO_MEM;
    *request = &receive->request;
    struct envelope pattern = {context->id, source, tag};
    struct arrival *arrival;
    if (UNLIKELY(source == SL_PROC_NULL))
        receive_from_nobody(receive);
    else if ((arrival = arrival_take(context->p2p, pattern)))
        arrival_deliver(arrival, receive);
    else
        receive_post(receive, pattern);
    return SL_SUCCESS;
}

static NOINLINE void copy_piece(struct ring_reader *reader, struct label label, char *room) {
    const char *piece = ring_take_piece(reader, label);
    copy_from_peer(room, piece, label.bytes);
    ring_leave_piece(reader, label, piece);
}

static ALWAYS_INLINE bool receive_short(const struct buffer *room, int source, int tag,
                                        const struct context *context, struct status *status) {
    struct p2p_state *p2p = context->p2p;
    if (source < 0 || room->type || (p2p->queues.posted.length | p2p->queues.unexpected.length) ||
        fetch_needed(p2p))
        return false;
    struct peer *peer = context->peers[source];
    if (!peer || !peer->link.return_ring || ++p2p->short_cuts % SHORT_CUTS_PER_POLL == 0)
        return false;
    struct label label;
    const struct cell *cell = wait_briefly_for_cell(peer, &label);
    if (!cell || label.kind != PACKET_EAGER || label.bytes > room->bytes) return false;
    if (UNLIKELY(label.form != CELL_WHOLE) &&
        (label.form != CELL_FIRST || label_trial(label) || cell_total(cell) != label.bytes))
        return false;
    struct envelope envelope;
    memcpy(&envelope, cell->body, sizeof envelope);
    if (!pattern_fits((struct envelope){context->id, source, tag}, envelope)) return false;
    if (LIKELY(label.form == CELL_WHOLE))
        copy_short(room->base, cell->body + sizeof envelope, label.bytes);
    else
        copy_piece(peer->link.return_ring, label, room->base);
    ring_consume(peer->link.return_ring);
    credit_matched(peer, label.bytes);
    tally_message(&peer->traffic.received, label.bytes);
    if (status)
        *status = (struct status){.source = source, .tag = envelope.tag, .bytes = label.bytes};
    return true;
}

static NOINLINE int receive_and_wait(const struct buffer *room, int source, int tag,
                                     struct context *context, struct status *status) {
    struct request *request;
    if (UNLIKELY(context->revoked))
        return check_not_revoked(context); /* While it watched the ring. */
    int error = p2p_irecv(room, source, tag, context, &request);
    return error ? error : request_finish(request, status);
}

int p2p_recv(const struct buffer *room, int source, int tag, struct context *context,
             struct status *status) {
    if (receive_short(room, source, tag, context, status)) return SL_SUCCESS;
    return receive_and_wait(room, source, tag, context, status);
}
