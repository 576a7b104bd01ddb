/* The sending half of the libfabric transport. A packet is done once it is copied into slabs.
 * While those cannot leave, later packets join the last of them. */
#include "base/error.h"
#include "base/memory.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "transport/burst.h"
#include "transport/fabric/lane.h"

#include <stdlib.h>

/* A lane with no transfer may always have one, so that no slow peer holds up another's traffic. */
enum { TRANSFERS_PER_LANE = 32, TRANSFERS_IN_ALL = 192 };

/* A slab, a note, or a part of a payload that has been pulled. */
struct transfer {
    struct operation operation;
    struct list queue;
    struct lane *lane;
    const char *pulled;
    size_t bytes;
    struct slab_head head; /* The rest of a slab follows. */
};

static struct list pending_lanes = LIST_INIT(pending_lanes);
static struct list with_provider = LIST_INIT(with_provider);
static int transfers;

static struct transfer *transfer_at(struct list *node) {
    return CONTAINER_OF(node, struct transfer, queue);
}

static struct packet *first_packet(const struct lane *lane) {
    return CONTAINER_OF(lane->out.packets.next, struct packet, queue);
}

static bool is_slab(const struct transfer *transfer) {
    return !transfer->pulled && transfer->head.kind == SLAB_PACKETS;
}

static void push_later(struct lane *lane) {
    if (list_empty(&lane->out.pending) &&
        !(list_empty(&lane->out.unsent) && list_empty(&lane->out.packets)))
        list_append(&pending_lanes, &lane->out.pending);
}

static void transfer_completed(struct operation *operation, size_t bytes, const char *failure) {
    (void)bytes;
    struct transfer *transfer = CONTAINER_OF(operation, struct transfer, operation);
    struct lane *lane = transfer->lane;
    if (failure) lane_lost(lane, failure);
    if (transfer->pulled) lane->out.pulls--;
    lane->out.transfers--;
    transfers--;
    fabric.unfinished--;
    list_remove(&transfer->queue);
    free(transfer);
    push_later(lane);
}

/* Slabs go to the back of the lane, and the others, which no window holds up, to the front. */
static struct transfer *add_transfer(struct lane *lane, enum slab_kind kind, uint32_t number) {
    bool slab = kind == SLAB_PACKETS;
    struct transfer *transfer =
        must_have(allocate_bytes(sizeof *transfer + (slab ? SLAB_BYTES : 0), "outgoing packets"));
    *transfer = (struct transfer){.operation.completed = transfer_completed,
                                  .lane = lane,
                                  .bytes = sizeof transfer->head,
                                  .head = {endpoint.key, job.rank, kind, number, 0}};
    list_append(slab ? &lane->out.unsent : lane->out.unsent.next, &transfer->queue);
    lane->out.transfers++;
    transfers++;
    fabric.unfinished++;
    return transfer;
}

/* A provider gives the same answer for a peer that computes as for one that it cannot reach. */
static void note_refusal(struct lane *lane) {
    static bool warned;
    int64_t refused = stopwatch_read(&lane->out.refused, SECOND / 2);
    if (warned || refused < settings.fabric_timeout * SECOND) return;
    warned = true;
    warn_user("libfabric's provider %s on %s has taken nothing for rank %d on %s in %d s. Unless "
              "that rank is computing or stopped, it is out of reach: check the network and the "
              "setting fabric_domain",
              endpoint.info->fabric_attr->prov_name, endpoint.info->domain_attr->name, lane->rank,
              boot_host_name(boot_host_of(lane->rank)), (int)settings.fabric_timeout);
}

static ssize_t hand_to_provider(struct lane *lane, struct transfer *transfer) {
    if (transfer->pulled)
        return fi_tsend(endpoint.port, transfer->pulled, transfer->bytes, NULL, lane->address,
                        pull_tag(job.rank), &transfer->operation);
    transfer->head.taken = lane->in.taken;
    ssize_t status = fi_send(endpoint.port, &transfer->head, transfer->bytes, NULL, lane->address,
                             &transfer->operation);
    if (!status) lane->in.reported = lane->in.taken;
    return status;
}

static bool transmit(struct lane *lane) {
    bool moved = false;
    LIST_FOR_EACH (node, &lane->out.unsent) {
        struct transfer *transfer = transfer_at(node);
        if (is_slab(transfer) && transfer->head.number - lane->out.acknowledged >= fabric.window)
            break;
        ssize_t status = hand_to_provider(lane, transfer);
        if (status == -FI_EAGAIN) {
            note_refusal(lane);
            push_later(lane);
            break;
        }
        moved = true;
        lane->out.refused = (struct stopwatch){0};
        list_remove(node);
        list_append(&with_provider, node);
        if (status) transfer_completed(&transfer->operation, 0, libfabric.strerror((int)-status));
    }
    /* Most providers move nothing unless they are polled. */
    fabric.host->needs_polling();
    return moved;
}

/* NULL if the lane may not have another yet. */
static struct transfer *slab_with_room(struct lane *lane, size_t bytes) {
    if (!list_empty(&lane->out.unsent)) {
        struct transfer *last = transfer_at(lane->out.unsent.previous);
        if (is_slab(last) && last->bytes + bytes <= SLAB_BYTES) return last;
    }
    if (lane->out.transfers >= (transfers < TRANSFERS_IN_ALL ? TRANSFERS_PER_LANE : 1)) return NULL;
    return add_transfer(lane, SLAB_PACKETS, lane->out.numbered++);
}

static char *slab_extend(struct transfer *slab, size_t bytes) {
    char *place = (char *)slab + offsetof(struct transfer, head) + slab->bytes;
    size_t padded = round_up(bytes, 8);
    memset(place + bytes, 0, padded - bytes);
    slab->bytes += padded;
    return place;
}

/* A packet's position is 0 until it has begun, and then one more than the payload that has gone. */
static size_t payload_left(const struct packet *packet) {
    return packet->payload.bytes - (packet->position - 1);
}

static bool begin_packet(struct lane *lane, struct packet *packet) {
    const struct buffer *payload = &packet->payload;
    size_t head_bytes = sizeof(struct slab_frame) + packet->header_bytes;
    struct transfer *slab = slab_with_room(lane, head_bytes);
    if (!slab) return false;
    lane->out.offering = !payload->type && payload->bytes > settings.fabric_copy_limit;
    struct slab_frame frame = {packet->kind, packet->header_bytes, lane->out.offering,
                               payload->bytes};
    char *place = slab_extend(slab, head_bytes);
    memcpy(place, &frame, sizeof frame);
    memcpy(place + sizeof frame, packet->header, packet->header_bytes);
    packet->position = 1;
    return true;
}

/* True once the packet is done with. */
static bool advance_packet(struct lane *lane, struct packet *packet) {
    if (!packet->position && !begin_packet(lane, packet)) return false;
    while (payload_left(packet) && !lane->out.offering) {
        struct transfer *slab = slab_with_room(lane, 1);
        if (!slab) return false;
        size_t bytes = min_size(payload_left(packet), SLAB_BYTES - slab->bytes);
        buffer_read(&packet->payload, packet->position - 1, slab_extend(slab, bytes), bytes);
        packet->position += bytes;
        if (payload_left(packet) && !lane->out.refused.last) transmit(lane);
    }
    return !payload_left(packet) && !lane->out.pulls;
}

bool fabric_post(struct link *link, struct packet *packet) {
    struct lane *lane = link->state;
    bool first = list_empty(&lane->out.packets), done = first && advance_packet(lane, packet);
    if (!done) {
        list_append(&lane->out.packets, &packet->queue);
        fabric.unfinished++;
    }
    if (first && !lane->out.refused.last) transmit(lane);
    if (!done || !list_empty(&lane->out.unsent)) burst_overflowed(fabric.host);
    return done;
}

static bool push(struct lane *lane) {
    bool moved = false;
    while (!list_empty(&lane->out.packets)) {
        struct packet *packet = first_packet(lane);
        if (!advance_packet(lane, packet)) break;
        list_remove(&packet->queue);
        fabric.unfinished--;
        packet->sent(packet);
        moved = true;
    }
    return transmit(lane) || moved;
}

/* Lanes that come back wait behind the marker for the next poll. */
bool lanes_push(void) {
    static struct list marker;
    if (list_empty(&pending_lanes)) return false;
    bool moved = false;
    list_append(&pending_lanes, &marker);
    while (pending_lanes.next != &marker) {
        struct lane *lane = CONTAINER_OF(pending_lanes.next, struct lane, out.pending);
        list_remove(&lane->out.pending);
        moved |= push(lane);
    }
    list_remove(&marker);
    return moved;
}

void lane_send_note(struct lane *lane, enum slab_kind kind, uint32_t number) {
    add_transfer(lane, kind, number);
    lane->in.reported = lane->in.taken;
    transmit(lane);
}

void lane_acknowledged(struct lane *lane, uint32_t taken) {
    if ((int32_t)(taken - lane->out.acknowledged) <= 0) return;
    lane->out.acknowledged = taken;
    push_later(lane);
}

void lane_pulled(struct lane *lane, size_t bytes) {
    if (!lane->out.offering || bytes > payload_left(first_packet(lane))) {
        lane_lost(lane, "it asked for data that was not offered");
        return;
    }
    struct packet *packet = first_packet(lane);
    struct transfer *part = add_transfer(lane, NOTE_PULL, 0);
    part->pulled = packet->payload.base + packet->position - 1;
    part->bytes = bytes;
    packet->position += bytes;
    lane->out.pulls++;
    push_later(lane);
}

void lane_declined(struct lane *lane) {
    lane->out.offering = false;
    push_later(lane);
}

static void free_transfers(struct list *list) {
    LIST_FOR_EACH (node, list) free(transfer_at(node));
    list_init(list);
}

void lane_drop_unsent(struct lane *lane) {
    list_remove(&lane->out.pending);
    free_transfers(&lane->out.unsent);
}

void transfers_close(void) {
    free_transfers(&with_provider);
    transfers = 0;
}
