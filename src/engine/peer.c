#include "engine/peer.h"

#include "base/hash.h"
#include "base/memory.h"
#include "boot/boot.h"
#include "engine/state.h"
#include "host/host.h"

#include <stdlib.h>

struct first_windows peer_first_windows;

static struct peer **slot_for(const struct peer_table *table, process_id process) {
    size_t index = hash_bits(process, 32);
    while (table->slots[index &= table->slot_count - 1] &&
           table->slots[index]->link.process != process)
        index++;
    return &table->slots[index];
}

static void grow(struct peer_table *table) {
    struct peer **old = table->slots;
    size_t old_count = table->slot_count;
    table->slot_count = max_size(16, 2 * table->slot_count);
    table->slots = must_have(allocate(table->slot_count, sizeof(struct peer *), "peers"));
    for (size_t index = 0; index < old_count; index++)
        if (old[index]) *slot_for(table, old[index]->link.process) = old[index];
    free(old);
}

struct peer *peer_at(struct endpoint *endpoint, process_id process) {
    assert(lock_holds(endpoint));
    struct peer_table *table = &endpoint->peers;
    if (2 * table->count >= table->slot_count) grow(table);
    struct peer **slot = slot_for(table, process);
    if (*slot) return *slot;
    struct peer *peer = *slot = must_have(allocate(1, sizeof *peer, "peers"));
    table->count++;
    peer->endpoint = endpoint;
    peer->link.endpoint = endpoint->number;
    peer->link.process = process;
    transports_attach(&peer->link);
    if (process_job(process) == job.id)
        peer->credit = peer->window = endpoint == FIRST_ENDPOINT
                                          ? peer_first_windows.at_first_endpoint
                                      : peer->link.local_rank >= 0 ? peer_first_windows.on_this_host
                                                                   : peer_first_windows.elsewhere;
    return peer;
}

struct peer *peer_find(const struct endpoint *endpoint, process_id process) {
    const struct peer_table *table = &endpoint->peers;
    return table->slot_count ? *slot_for(table, process) : NULL;
}

static void add_table(struct traffic *sum, const struct peer_table *table) {
    for (size_t index = 0; index < table->slot_count; index++)
        if (table->slots[index]) traffic_add(sum, &table->slots[index]->traffic);
}

struct traffic peers_traffic(void) {
    struct traffic sum = {0};
    FOR_EACH_ENDPOINT (endpoint) {
        traffic_add(&sum, &endpoint->peers.former);
        add_table(&sum, &endpoint->peers);
    }
    return sum;
}

void peer_forget(struct peer *peer) {
    struct peer_table *table = &peer->endpoint->peers;
    traffic_add(&table->former, &peer->traffic);
    size_t index = (size_t)(slot_for(table, peer->link.process) - table->slots);
    table->slots[index] = NULL;
    /* Those after it may have been pushed past it. */
    while (table->slots[index = (index + 1) & (table->slot_count - 1)]) {
        struct peer *moved = table->slots[index];
        table->slots[index] = NULL;
        *slot_for(table, moved->link.process) = moved;
    }
    table->count--;
    free(peer);
}

void peers_close(struct endpoint *endpoint) {
    struct peer_table *table = &endpoint->peers;
    add_table(&table->former, table);
    for (size_t index = 0; index < table->slot_count; index++) free(table->slots[index]);
    free(table->slots);
    table->slots = NULL;
    table->slot_count = table->count = 0;
}

void peer_signal(struct peer *peer, uint8_t kind, const void *header, size_t header_bytes) {
    if (peer->link.ring && ring_send_short(peer->link.ring, kind, header, header_bytes, NULL, 0)) {
        peer->endpoint->dealings++;
        return;
    }
    struct packet *packet = must_have(allocate_bytes(sizeof *packet, "control packets"));
    *packet = (struct packet){
        .sent = packet_free, .kind = kind, .header_bytes = (uint8_t)round_up(header_bytes, 8)};
    copy_short(packet->header, header, header_bytes);
    if (peer_post(peer, packet)) free(packet);
}

void peer_signal_quietly(struct peer *peer, uint8_t kind, const void *header, size_t header_bytes) {
    uint64_t dealings = peer->endpoint->dealings;
    peer_signal(peer, kind, header, header_bytes);
    peer->endpoint->dealings = dealings;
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
