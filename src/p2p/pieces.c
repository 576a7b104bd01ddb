#include "p2p/pieces.h"

#include "base/memory.h"
#include "engine/helper.h"
#include "p2p/rendezvous.h"

#include <assert.h>
#include <stdlib.h>

/* For each peer and rail, so that some are registered while others move. */
enum { PIECES_PER_RAIL = 4 };

/* A shorter share is not worth another adapter's round trip. */
enum { SHORTEST_STRIPE = 64 << 10 };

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
    struct packet packet;
};

/* A peer has one while messages to it are moving. */
struct piece_window {
    struct list waiting; /* Messages with pieces yet to begin. */
    int used, slot_count;
    uint32_t turn;
    struct piece_out slots[];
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

/* With a copy of the key, which the answer may free before the packet is called sent. */
static void offer(struct peer *peer, const struct piece_out *piece) {
    struct packet packet = {.payload = piece->region.packed_key,
                            .kind = PACKET_PIECE,
                            .header_bytes = sizeof piece->description};
    memcpy(packet.header, &piece->description, sizeof piece->description);
    struct packet *copy = packet_copy(&packet);
    if (peer_post(peer, copy)) free(copy);
}

static void begin_piece(struct peer *peer, struct long_send *message) {
    const struct transport *transport = peer->link.transport;
    const struct buffer *data = &message->send->packet.payload;
    uint32_t slot = 0, rails = (uint32_t)peer_rail_count(peer), rail = peer->pieces->turn++ % rails;
    while (peer->pieces->slots[slot].message) slot++;
    assert(slot < PIECES_PER_RAIL * rails && !data->type);
    struct piece_out *piece = &peer->pieces->slots[slot];
    size_t offset = message->begun,
           stripe = max_size((data->bytes + rails - 1) / rails, SHORTEST_STRIPE),
           bytes = buffer_share(data, offset, min_size(stripe, transport->facts->longest_region));
    if ((message->begun += bytes) == data->bytes) list_remove(&message->queue);
    peer->pieces->used++;
    piece->message = message;
    piece->region = (struct region){.base = data->base + offset,
                                    .bytes = bytes,
                                    .memory = MEMORY_HOST,
                                    .allowed = RDMA_GET,
                                    .endpoint = peer_on_rail(peer, (int)rail)->link.endpoint};
    bool registered = !peer->dead && transport->register_region(&piece->region);
    piece->description = (struct piece){message->receive,     slot,       offset, bytes,
                                        piece->region.remote, registered, rail};
    if (registered)
        offer(peer, piece);
    else
        send_in_packet(peer, piece);
}

static void advance(struct peer *peer) {
    struct piece_window *window = peer->pieces;
    while (window->used < window->slot_count && !list_empty(&window->waiting))
        begin_piece(peer, CONTAINER_OF(window->waiting.next, struct long_send, queue));
    if (window->used) return;
    free(window);
    peer->pieces = NULL;
}

void pieces_send(struct send *send, uint32_t receive) {
    struct peer *peer = send->request.awaited;
    if (!peer->pieces) {
        size_t slots = PIECES_PER_RAIL * (size_t)peer_rail_count(peer);
        peer->pieces = must_allocate(1, sizeof *peer->pieces + slots * sizeof(struct piece_out),
                                     "long messages");
        peer->pieces->slot_count = (int)slots;
        list_init(&peer->pieces->waiting);
    }
    struct long_send *message = must_allocate_bytes(sizeof *message, "long messages");
    *message = (struct long_send){.send = send, .receive = receive};
    list_append(&peer->pieces->waiting, &message->queue);
    if (!send->blocking) helper_duty_begin(send->request.awaited->endpoint);
    advance(peer);
}

static void take_back(struct peer *peer, struct piece_out *piece, bool got) {
    peer->link.transport->release_region(&piece->region);
    piece->description.registered = false;
    (got ? end_piece : send_in_packet)(peer, piece);
    advance(peer);
}

void pieces_lose(struct peer *peer) {
    for (int slot = 0; peer->pieces && slot < peer->pieces->slot_count; slot++)
        if (peer->pieces->slots[slot].description.registered)
            take_back(peer, &peer->pieces->slots[slot], true);
}

static void answer_arrived(struct peer *peer, const void *header) {
    const struct piece_answer *answer = header;
    if (!peer->pieces || answer->slot >= (uint32_t)peer->pieces->slot_count ||
        !peer->pieces->slots[answer->slot].description.registered)
        protocol_violated(&peer->link, "an answer about data that was not offered");
    take_back(peer, &peer->pieces->slots[answer->slot], answer->got);
}

struct piece_in {
    struct receive *receive;
    uint32_t slot;
    struct link *rail;
    struct rdma get;
    struct sink sink;
    char packed_key[];
};

static void end_arrival(struct piece_in *piece, bool done) {
    struct receive *receive = piece->receive;
    if (done && !receive->request.awaited->dead) {
        rendezvous_count(receive, piece->get.bytes);
    } else {
        receive->rendezvous.unclaimed += piece->get.bytes;
        rendezvous_fail_if_cut_off(receive);
    }
    free(piece);
}

static void data_filled(struct sink *sink) {
    end_arrival(CONTAINER_OF(sink, struct piece_in, sink), true);
}

static void cut(struct sink *sink) {
    end_arrival(CONTAINER_OF(sink, struct piece_in, sink), false);
}

static void answer(struct piece_in *piece, bool got) {
    peer_signal(piece->receive->request.awaited, PACKET_PIECE_ANSWER,
                &(struct piece_answer){piece->slot, got}, sizeof(struct piece_answer));
    end_arrival(piece, got);
}

static void get_completed(struct rdma *get, bool done) {
    struct piece_in *piece = CONTAINER_OF(get, struct piece_in, get);
    link_close_key(piece->rail, get->remote);
    answer(piece, done);
}

static void key_filled(struct sink *sink) {
    struct piece_in *piece = CONTAINER_OF(sink, struct piece_in, sink);
    if (!link_open_key(piece->rail, &piece->get.remote, piece->packed_key, sink->buffer.bytes)) {
        answer(piece, false);
        return;
    }
    enum rdma_status status = piece->rail->transport->start_rdma(piece->rail, &piece->get);
    if (status != RDMA_STARTED) get_completed(&piece->get, status == RDMA_DONE);
}

static struct sink *piece_arrived(struct link *from, uint8_t kind, const void *header,
                                  const void *payload, size_t bytes) {
    (void)kind, (void)payload;
    const struct piece *told = header;
    struct receive *receive = rendezvous_claim(from, told->receive, told->offset, told->bytes);
    if (receive->sink.buffer.type ||
        (told->registered ? bytes > PACKED_KEY_MAX ||
                                !link_prefers(from, RDMA_GET, receive->request.status.bytes)
                          : bytes != told->bytes))
        protocol_violated(from, "data in a way that was not asked for");
    struct link *rail = &peer_on_rail(peer_of_link(from), (int)told->rail)->link;
    struct piece_in *piece =
        must_allocate_bytes(sizeof *piece + (told->registered ? bytes : 0), "long messages");
    char *place = receive->sink.buffer.base + told->offset;
    *piece = (struct piece_in){
        .receive = receive,
        .slot = told->slot,
        .rail = rail,
        .get = {RDMA_GET, place, told->bytes, told->remote, .completed = get_completed},
        .sink = {buffer_of_bytes(told->registered ? piece->packed_key : place, bytes),
                 told->registered ? key_filled : data_filled, cut}};
    return &piece->sink;
}

void pieces_open(void) {
    packet_handlers[PACKET_PIECE] = piece_arrived;
    peer_on_signal(PACKET_PIECE_ANSWER, answer_arrived);
}
