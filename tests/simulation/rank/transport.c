/* A transport that keeps the contract in the most awkward ways: it delays, cuts and refuses. It
 * takes the place of the libfabric transport, by being linked ahead of it. */
#include "base/memory.h"
#include "boot/boot.h"
#include "host/doorbell.h"
#include "os/futex.h"
#include "simulation/world.h"
#include "transport/fabric/fabric.h"

#include <stdlib.h>

struct fragment {
    struct list queue;
    int64_t due;
    size_t offset, bytes, total;
    uint8_t kind;
    _Alignas(8) char header[PACKET_HEADER_MAX];
    char misalignment, data[];
};

static const struct transport_host *host;
static struct list queues[SIMULATED_RANKS_MAX]; /* Packets that have yet to leave, by receiver. */
static struct sink *sinks[SIMULATED_RANKS_MAX];
static bool armed;

static struct fragment *first_fragment(const struct wire *wire) {
    if (list_empty(&wire->fragments)) return NULL;
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a freed fragment has left the list. */
    return CONTAINER_OF(wire->fragments.next, struct fragment, queue);
}

static bool has_room(int to) {
    return world.closed[to] || world.wires[job.rank][to].bytes < world.wire_capacity;
}

/* True once all of the packet has left. */
static bool push(int to, struct packet *packet) {
    struct wire *wire = &world.wires[job.rank][to];
    size_t total = packet->payload.bytes;
    while (!world.closed[to] && has_room(to)) {
        size_t bytes = min_size(total - packet->position, 1 + world_roll(world.fragment_bytes));
        struct fragment *fragment = must_have(allocate_bytes(sizeof *fragment + bytes, "wires"));
        *fragment = (struct fragment){.due = world.now + world_roll(world.latency),
                                      .offset = packet->position,
                                      .bytes = bytes,
                                      .total = total,
                                      .kind = packet->kind};
        memcpy(fragment->header, packet->header, packet->header_bytes);
        if (bytes) buffer_read(&packet->payload, packet->position, fragment->data, bytes);
        list_append(&wire->fragments, &fragment->queue);
        wire->bytes += bytes + 1;
        if ((packet->position += bytes) == total) return true;
    }
    return world.closed[to];
}

static bool post(struct link *link, struct packet *packet) {
    int to = process_rank(link->process);
    if (list_empty(&queues[to]) && world_roll(8) && push(to, packet)) return true;
    list_append(&queues[to], &packet->queue);
    host->needs_polling();
    return false;
}

static bool flush(int to) {
    bool moved = false;
    while (!list_empty(&queues[to]) && has_room(to)) {
        moved = true;
        struct packet *packet = CONTAINER_OF(queues[to].next, struct packet, queue);
        if (!push(to, packet)) break;
        list_remove(&packet->queue);
        packet->sent(packet);
    }
    return moved;
}

static void hand_over(int from, const struct fragment *fragment) {
    struct link *link = host->link_to(process_of(job.id, from));
    if (fragment->bytes == fragment->total && (!fragment->total || world_roll(8))) {
        packet_deliver(link, fragment->kind, fragment->header, fragment->data, fragment->total);
        return;
    }
    if (!fragment->offset)
        sinks[from] = packet_handlers[fragment->kind](link, fragment->kind, fragment->header, NULL,
                                                      fragment->total);
    sink_write(sinks[from], fragment->offset, fragment->data, fragment->bytes);
    if (sinks[from] && fragment->offset + fragment->bytes == fragment->total)
        sinks[from]->filled(sinks[from]);
}

static bool drain(int from) {
    struct wire *wire = &world.wires[from][job.rank];
    bool moved = false;
    for (struct fragment *next; (next = first_fragment(wire)) && next->due <= world.now;) {
        list_remove(&next->queue);
        wire->bytes -= next->bytes + 1;
        hand_over(from, next);
        free(next);
        moved = true;
        if (!world_roll(32)) break;
    }
    return moved;
}

static bool poll_transport(void) {
    fibre_yield();
    bool moved = false;
    for (int i = 0, start = world_roll(job.size); i < job.size; i++) {
        moved |= drain((start + i) % job.size);
        moved |= flush((start + i) % job.size);
    }
    return moved;
}

static bool busy(void) {
    for (int to = 0; to < job.size; to++)
        if (!list_empty(&queues[to])) return true;
    return false;
}

static int64_t when_readable(const void *unused) {
    (void)unused;
    int64_t due = FOREVER;
    for (int peer = 0; armed && peer < job.size; peer++) {
        const struct fragment *first = first_fragment(&world.wires[peer][job.rank]);
        if (first && first->due < due) due = first->due;
        if (!list_empty(&queues[peer]) && has_room(peer)) return 0;
    }
    return due;
}

/* Stands in for the engine's thread, which watches real descriptors. */
static void *watch(void *unused) {
    for (;;) {
        fibre_wait(when_readable, NULL);
        armed = false;
        doorbell_ring_own();
    }
    return unused;
}

static int descriptor(void) {
    armed = true;
    return -1;
}

static bool attach(struct link *link) {
    link->eager_limit = world.eager_limit;
    return true;
}

static int open_transport(const struct transport_host *given, bool *used) {
    host = given;
    for (int to = 0; to < job.size; to++) list_init(&queues[to]);
    fibre_start(watch, NULL);
    *used = true;
    return 0;
}

static void close_transport(void) {
    world.closed[job.rank] = true;
    armed = false;
}

static const struct transport_facts facts = {.memory_kinds = MEMORY_HOST};

/* The engine opens this one first. */
const struct transport fabric_transport = {.name = "simulated",
                                           .facts = &facts,
                                           .open = open_transport,
                                           .attach = attach,
                                           .post = post,
                                           .poll = poll_transport,
                                           .busy = busy,
                                           .descriptor = descriptor,
                                           .close = close_transport};
