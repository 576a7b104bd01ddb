#include "p2p/rendezvous.h"

#include "base/clock.h"
#include "boot/boot.h"
#include "engine/helper.h"
#include "host/cross_copy.h"
#include "host/host.h"
#include "p2p/arrival.h"

/* Two pipelined copies beat the kernel's one, but need the sender's help. One that has not begun
 * to wait within this time is taken to be computing. */
enum { PATIENCE = 20 * MICROSECOND };

struct announcement rendezvous_describe(const struct send *send) {
    const struct buffer *data = &send->packet.payload;
    return (struct announcement){.envelope = send->envelope,
                                 .bytes = data->bytes,
                                 .address = data->type ? 0 : (uintptr_t)data->base,
                                 .send = send->request.object.index,
                                 .sender_blocks = send->blocking};
}

void rendezvous_await_answer(struct send *send) {
    send->stage = SEND_ANNOUNCED;
    if (!send->blocking) helper_duty_begin();
}

void rendezvous_announce(struct send *send) {
    struct announcement announcement = rendezvous_describe(send);
    rendezvous_await_answer(send);
    peer_signal(send->request.awaited, PACKET_ANNOUNCE, &announcement, sizeof announcement);
}

static void shake(struct peer *peer, uint8_t kind, struct handshake handshake) {
    peer_signal(peer, kind, &handshake, sizeof handshake);
}

void rendezvous_cancel(struct send *send) {
    shake(send->request.awaited, PACKET_CANCEL,
          (struct handshake){.send = send->request.object.index});
}

static void finish(struct receive *receive) {
    shake(receive->request.awaited, PACKET_FINISHED,
          (struct handshake){.send = receive->rendezvous.send});
    request_complete(&receive->request);
}

/* A network's sender may wait to hear that its data has been read, while this rank computes. */
static bool is_read_by_helper(const struct receive *receive) {
    return receive->request.awaited->link.local_rank < 0;
}

static void clear_to_send(struct receive *receive) {
    if (is_read_by_helper(receive)) helper_duty_begin();
    shake(receive->request.awaited, PACKET_CLEAR,
          (struct handshake){receive->rendezvous.send, receive->request.object.index,
                             receive->request.status.bytes});
}

static void copy_by_kernel(struct receive *receive, int local_rank) {
    if (cross_copy_read(local_rank, receive->sink.buffer.base, receive->rendezvous.address,
                        receive->request.status.bytes))
        finish(receive);
    else
        clear_to_send(receive);
}

static enum task_state await_sender(struct task *task) {
    struct receive *receive = CONTAINER_OF(task, struct receive, rendezvous.task);
    int local_rank = receive->request.awaited->link.local_rank;
    if (host_rank_is_waiting(local_rank))
        clear_to_send(receive);
    else if (clock_nanoseconds() >= receive->rendezvous.deadline)
        copy_by_kernel(receive, local_rank);
    else
        return TASK_MOVING;
    return TASK_BLOCKED;
}

void rendezvous_begin(struct receive *receive, struct peer *peer,
                      const struct announcement *announcement) {
    size_t bytes = receive->request.status.bytes;
    int local_rank = announcement->address ? peer->link.local_rank : -1;
    bool readable = local_rank >= 0 && !receive->sink.buffer.type;
    receive->request.awaited = peer;
    receive->rendezvous.send = announcement->send;
    receive->rendezvous.address = announcement->address;
    if (!bytes) {
        finish(receive);
    } else if (local_rank >= 0 && local_rank == job.local_rank) {
        buffer_write(&receive->sink.buffer, 0, (const void *)announcement->address, bytes);
        finish(receive);
    } else if (readable && host_is_crowded()) {
        copy_by_kernel(receive, local_rank);
    } else if (!readable || announcement->sender_blocks || host_rank_is_waiting(local_rank)) {
        clear_to_send(receive);
    } else {
        receive->rendezvous.deadline = clock_nanoseconds() + PATIENCE;
        task_init(&receive->rendezvous.task, await_sender);
        task_wake(&receive->rendezvous.task);
    }
}

static struct send *announced_send(struct peer *peer, const struct handshake *handshake) {
    struct send *send = (struct send *)pool_find(&send_pool, handshake->send);
    if (!send || send->request.awaited != peer || send->stage != SEND_ANNOUNCED ||
        handshake->bytes > send->packet.payload.bytes)
        protocol_violated(&peer->link, "an answer to a message that was not announced");
    send->stage = SEND_MOVING;
    if (!send->blocking) helper_duty_end();
    return send;
}

static void clear_arrived(struct peer *peer, const void *header) {
    const struct handshake *handshake = header;
    struct send *send = announced_send(peer, handshake);
    send->packet.payload.bytes = handshake->bytes;
    send_post(send, PACKET_DATA, handshake, sizeof *handshake);
}

static void data_filled(struct sink *sink) {
    struct receive *receive = CONTAINER_OF(sink, struct receive, sink);
    if (is_read_by_helper(receive)) helper_duty_end();
    request_complete(&receive->request);
}

static struct sink *data_arrived(struct link *from, uint8_t kind, const void *header,
                                 const void *payload, size_t bytes) {
    (void)kind, (void)payload;
    const struct handshake *handshake = header;
    struct receive *receive = (struct receive *)pool_find(&receive_pool, handshake->receive);
    if (!receive || !receive->matched || !request_pending(&receive->request) ||
        bytes != receive->request.status.bytes)
        protocol_violated(from, "data that was not asked for");
    receive->sink.filled = data_filled;
    return &receive->sink;
}

static void finished_arrived(struct peer *peer, const void *header) {
    request_complete(&announced_send(peer, header)->request);
}

static void cancel_arrived(struct peer *peer, const void *header) {
    const struct handshake *handshake = header;
    if (arrival_withdraw(peer, handshake->send)) shake(peer, PACKET_CANCELLED, *handshake);
}

static void cancelled_arrived(struct peer *peer, const void *header) {
    send_complete_cancelled(announced_send(peer, header));
}

void rendezvous_open(void) {
    packet_handlers[PACKET_DATA] = data_arrived;
    peer_on_signal(PACKET_CLEAR, clear_arrived);
    peer_on_signal(PACKET_FINISHED, finished_arrived);
    peer_on_signal(PACKET_CANCEL, cancel_arrived);
    peer_on_signal(PACKET_CANCELLED, cancelled_arrived);
}
