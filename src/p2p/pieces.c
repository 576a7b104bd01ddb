#include "p2p/pieces.h"

#include "base/memory.h"
#include "engine/helper.h"
#include "p2p/rendezvous.h"

#include <assert.h>
#include <stdlib.h>

/* For each peer, so that some are registered while others move. */
enum { PIECES_OUT = 4 };

struct long_send {
    struct list queue;
    struct send *send;
    uint32_t receive;
    size_t begun, ended; /* Bytes. */
};

struct piece_out {
    struct long_send *message; /* NULL while the slot is free. */
    struct piece description;
    struct region region;
    bool registered;
    struct packet packet;
};

/* A peer has one while messages to it are moving. */
struct piece_window {
    struct list waiting; /* Messages with pieces yet to begin. */
    struct piece_out slots[PIECES_OUT];
    int used;
};

static void end_piece(struct peer *peer, struct piece_out *piece) {
    struct long_send *message = piece->message;
    struct send *send = message->send;
    piece->message = NULL;
    peer->pieces->used--;
    message->ended += piece->description.bytes;
    assert(message->ended <= message->begun);
    if (message->ended < send->packet.payload.bytes) return;
    free(message);
    if (!send->blocking) helper_duty_end(send->request.awaited->endpoint);
    request_complete(&send->request);
}

static void advance(struct peer *peer);

static void piece_sent(struct packet *packet) {
    struct piece_out *piece = CONTAINER_OF(packet, struct piece_out, packet);
    struct peer *peer = piece->message->send->request.awaited;
    end_piece(peer, piece);
    advance(peer);
}

static void send_in_packet(struct peer *peer, struct piece_out *piece) {
    piece->packet =
        (struct packet){.payload = buffer_of_bytes(piece->region.base, piece->region.bytes),
                        .sent = piece_sent,
                        .kind = PACKET_PIECE,
                        .header_bytes = sizeof piece->description};
    memcpy(piece->packet.header, &piece->description, sizeof piece->description);
    if (peer_post(peer, &piece->packet)) end_piece(peer, piece);
}

static void begin_piece(struct peer *peer, struct long_send *message) {
    const struct transport *transport = peer->link.transport;
    const struct buffer *data = &message->send->packet.payload;
    uint32_t slot = 0;
    while (peer->pieces->slots[slot].message) slot++;
    assert(slot < PIECES_OUT && !data->type);
    struct piece_out *piece = &peer->pieces->slots[slot];
    size_t offset = message->begun,
           bytes = min_size(data->bytes - offset, transport->facts->longest_region);
    if ((message->begun += bytes) == data->bytes) list_remove(&message->queue);
    peer->pieces->used++;
    piece->message = message;
    piece->region = (struct region){.base = data->base + offset,
                                    .bytes = bytes,
                                    .memory = MEMORY_HOST,
                                    .allowed = RDMA_GET,
                                    .endpoint = peer->link.endpoint};
    piece->registered = transport->register_region(&piece->region);
    piece->description =
        (struct piece){message->receive, slot, offset, bytes, piece->region.remote};
    if (piece->registered)
        peer_signal(peer, PACKET_PIECE, &piece->description, sizeof piece->description);
    else
        send_in_packet(peer, piece);
}

static void advance(struct peer *peer) {
    struct piece_window *window = peer->pieces;
    while (window->used < PIECES_OUT && !list_empty(&window->waiting))
        begin_piece(peer, CONTAINER_OF(window->waiting.next, struct long_send, queue));
    if (window->used) return;
    free(window);
    peer->pieces = NULL;
}

void pieces_send(struct send *send, uint32_t receive) {
    struct peer *peer = send->request.awaited;
    if (!peer->pieces) {
        peer->pieces = must_allocate(1, sizeof *peer->pieces, "long messages");
        list_init(&peer->pieces->waiting);
    }
    struct long_send *message = must_allocate_bytes(sizeof *message, "long messages");
    *message = (struct long_send){.send = send, .receive = receive};
    list_append(&peer->pieces->waiting, &message->queue);
    if (!send->blocking) helper_duty_begin(send->request.awaited->endpoint);
    advance(peer);
}

static void answer_arrived(struct peer *peer, const void *header) {
    const struct piece_answer *answer = header;
    if (!peer->pieces || answer->slot >= PIECES_OUT ||
        !peer->pieces->slots[answer->slot].registered)
        protocol_violated(&peer->link, "an answer about data that was not offered");
    struct piece_out *piece = &peer->pieces->slots[answer->slot];
    peer->link.transport->release_region(&piece->region);
    piece->registered = false;
    (answer->got ? end_piece : send_in_packet)(peer, piece);
    advance(peer);
}

struct piece_in {
    struct receive *receive;
    uint32_t slot;
    struct rdma get;
    struct sink sink;
};

static void filled(struct sink *sink) {
    struct piece_in *piece = CONTAINER_OF(sink, struct piece_in, sink);
    rendezvous_count(piece->receive, sink->buffer.bytes);
    free(piece);
}

static void get_completed(struct rdma *get, bool done) {
    struct piece_in *piece = CONTAINER_OF(get, struct piece_in, get);
    struct piece_answer answer = {piece->slot, done};
    peer_signal(piece->receive->request.awaited, PACKET_PIECE_ANSWER, &answer, sizeof answer);
    if (done) {
        filled(&piece->sink);
        return;
    }
    piece->receive->rendezvous.unclaimed += get->bytes;
    free(piece);
}

static struct sink *piece_arrived(struct link *from, uint8_t kind, const void *header,
                                  const void *payload, size_t bytes) {
    (void)kind, (void)payload;
    const struct piece *told = header;
    struct receive *receive = rendezvous_claim(from, told->receive, told->offset, told->bytes);
    if (receive->sink.buffer.type ||
        (bytes ? bytes != told->bytes
               : !link_prefers(from, RDMA_GET, receive->request.status.bytes)))
        protocol_violated(from, "data in a way that was not asked for");
    struct piece_in *piece = must_allocate_bytes(sizeof *piece, "long messages");
    char *place = receive->sink.buffer.base + told->offset;
    *piece = (struct piece_in){
        .receive = receive,
        .slot = told->slot,
        .get = {RDMA_GET, place, told->bytes, told->remote, .completed = get_completed},
        .sink = {buffer_of_bytes(place, told->bytes), filled}};
    if (bytes) return &piece->sink;
    enum rdma_status status = from->transport->start_rdma(from, &piece->get);
    if (status != RDMA_STARTED) get_completed(&piece->get, status == RDMA_DONE);
    return NULL;
}

void pieces_open(void) {
    packet_handlers[PACKET_PIECE] = piece_arrived;
    peer_on_signal(PACKET_PIECE_ANSWER, answer_arrived);
}
