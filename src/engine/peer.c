#include "engine/peer.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/memory.h"
#include "boot/boot.h"
#include "engine/state.h"
#include "host/host.h"

#include <stdlib.h>

int64_t peer_first_window;

struct peer_table peer_table;
uint64_t peer_dealings;

static struct peer **slot_for(process_id process) {
    size_t index = hash_bits(process, 32);
    while (peer_table.slots[index &= peer_table.slot_count - 1] &&
           peer_table.slots[index]->link.process != process)
        index++;
    return &peer_table.slots[index];
}

static void grow(void) {
    struct peer **old = peer_table.slots;
    size_t old_count = peer_table.slot_count;
    peer_table.slot_count = max_size(16, 2 * peer_table.slot_count);
    peer_table.slots = must_have(allocate(peer_table.slot_count, sizeof(struct peer *), "peers"));
    for (size_t index = 0; index < old_count; index++)
        if (old[index]) *slot_for(old[index]->link.process) = old[index];
    free(old);
}

struct peer *peer_of(process_id process) {
    if (2 * peer_table.count >= peer_table.slot_count) grow();
    struct peer **slot = slot_for(process);
    if (*slot) return *slot;
    struct peer *peer = *slot = must_have(allocate(1, sizeof *peer, "peers"));
    peer_table.count++;
    peer->link.process = process;
    transports_attach(&peer->link);
    if (process_job(process) == job.id) peer->credit = peer->window = peer_first_window;
    return peer;
}

struct peer *peer_find(process_id process) {
    return peer_table.slot_count ? *slot_for(process) : NULL;
}

static void add_traffic(struct traffic *sum, const struct peer *peer) {
    if (!peer) return;
    sum->sent.messages += peer->traffic.sent.messages;
    sum->sent.bytes += peer->traffic.sent.bytes;
    sum->received.messages += peer->traffic.received.messages;
    sum->received.bytes += peer->traffic.received.bytes;
}

struct traffic peers_traffic(void) {
    struct traffic sum = peer_table.former;
    for (size_t index = 0; index < peer_table.slot_count; index++)
        add_traffic(&sum, peer_table.slots[index]);
    return sum;
}

void peer_forget(struct peer *peer) {
    add_traffic(&peer_table.former, peer);
    size_t index = (size_t)(slot_for(peer->link.process) - peer_table.slots);
    peer_table.slots[index] = NULL;
    /* Those after it may have been pushed past it. */
    while (peer_table.slots[index = (index + 1) & (peer_table.slot_count - 1)]) {
        struct peer *moved = peer_table.slots[index];
        peer_table.slots[index] = NULL;
        *slot_for(moved->link.process) = moved;
    }
    peer_table.count--;
    free(peer);
}

void peers_close(void) {
    peer_table.former = peers_traffic();
    for (size_t index = 0; index < peer_table.slot_count; index++) free(peer_table.slots[index]);
    free(peer_table.slots);
    peer_table.slots = NULL;
    peer_table.slot_count = peer_table.count = 0;
}

void peer_signal(struct peer *peer, uint8_t kind, const void *header, size_t header_bytes) {
    if (peer->link.ring && ring_send_short(peer->link.ring, kind, header, header_bytes, NULL, 0)) {
        peer_dealings++;
        return;
    }
    struct packet *packet = must_have(allocate_bytes(sizeof *packet, "control packets"));
    *packet = (struct packet){
        .sent = packet_free, .kind = kind, .header_bytes = (uint8_t)round_up(header_bytes, 8)};
    copy_short(packet->header, header, header_bytes);
    if (peer_post(peer, packet)) free(packet);
}

void peer_signal_quietly(struct peer *peer, uint8_t kind, const void *header, size_t header_bytes) {
    uint64_t dealings = peer_dealings;
    peer_signal(peer, kind, header, header_bytes);
    peer_dealings = dealings;
}

static signal_handler *signal_handlers[PACKET_KINDS];

static struct sink *signal_arrived(struct link *from, uint8_t kind, const void *header,
                                   const void *payload, size_t bytes) {
    (void)payload, (void)bytes;
    signal_handlers[kind](peer_of_link(from), header);
    return NULL;
}

void peer_on_signal(uint8_t kind, signal_handler *handler) {
    signal_handlers[kind] = handler;
    packet_handlers[kind] = signal_arrived;
}
