/* The receiving half of the libfabric transport. A fixed set of receives serves all peers, and
 * each is posted again as soon as its slab has been read. */
#include "base/error.h"
#include "base/memory.h"
#include "boot/boot.h"
#include "transport/fabric/lane.h"

#include <stdlib.h>

enum {
    RECEIVES = 64,
    /* A provider may have to lock this much of the program's memory at each end. */
    PULL_BYTES = 2 << 20,
};

struct arrival {
    struct operation operation;
    struct list queue;
    size_t bytes;
    struct slab_head head;
    char body[SLAB_BYTES - sizeof(struct slab_head)];
};

static struct arrival *arrivals;
static struct list unposted = LIST_INIT(unposted);

static struct arrival *arrival_at(struct list *node) {
    return CONTAINER_OF(node, struct arrival, queue);
}

static void count_payload(struct lane *lane, size_t bytes) {
    lane->in.received += bytes;
    if (lane->in.received == lane->in.expected && lane->in.sink && !fabric.closing)
        lane->in.sink->filled(lane->in.sink);
}

static void take_early_slabs(struct lane *lane);
static void answer_offer(struct lane *lane);

static void pull_completed(struct operation *operation, size_t bytes, const char *failure) {
    struct lane *lane = CONTAINER_OF(operation, struct lane, in.pull);
    if (failure || bytes != lane->in.pulling)
        lane_lost(lane, failure ? failure : "a long message was cut short");
    lane->in.pulling = 0;
    fabric.unfinished--;
    count_payload(lane, bytes);
    if (lane->in.received < lane->in.expected) answer_offer(lane);
    take_early_slabs(lane);
}

/* Providers neither unpack nor truncate reliably, so only a plain, whole sink is pulled into. */
static void answer_offer(struct lane *lane) {
    const struct sink *sink = lane->in.sink;
    size_t bytes = min_size(lane->in.expected - lane->in.received,
                            min_size(PULL_BYTES, endpoint.info->ep_attr->max_msg_size));
    lane->in.pull.completed = pull_completed;
    if (!sink || sink->buffer.type || sink->buffer.bytes < lane->in.expected ||
        fi_trecv(endpoint.port, sink->buffer.base + lane->in.received, bytes, NULL, FI_ADDR_UNSPEC,
                 pull_tag(lane->rank), 0, &lane->in.pull)) {
        lane_send_note(lane, NOTE_DECLINE, 0);
        return;
    }
    lane->in.pulling = bytes;
    fabric.unfinished++;
    lane_send_note(lane, NOTE_PULL, (uint32_t)bytes);
}

/* Each of these two returns the bytes that it has used. */

static size_t take_payload(struct lane *lane, const char *data, size_t available) {
    size_t bytes = min_size(available, lane->in.expected - lane->in.received);
    if (!fabric.closing) sink_write(lane->in.sink, lane->in.received, data, bytes);
    count_payload(lane, bytes);
    return bytes;
}

static size_t take_frame(struct lane *lane, const char *data, size_t available) {
    struct slab_frame frame;
    memcpy(&frame, data, sizeof frame);
    size_t head_bytes = sizeof frame + frame.header_bytes, bytes = frame.payload_bytes;
    if (!packet_handlers[frame.kind] || frame.header_bytes > PACKET_HEADER_MAX ||
        head_bytes > available) {
        lane_lost(lane, "it sent a malformed packet");
        return available;
    }
    _Alignas(8) char header[PACKET_HEADER_MAX] = {0};
    memcpy(header, data + sizeof frame, frame.header_bytes);
    if (!lane->link && !fabric.closing) fabric.host->link_to(process_of(job.id, lane->rank));
    if (LIKELY(!frame.offered && bytes <= available - head_bytes)) {
        if (!fabric.closing)
            packet_deliver(lane->link, frame.kind, header, data + head_bytes, bytes);
        return head_bytes + bytes;
    }
    lane->in.received = 0;
    lane->in.expected = bytes;
    lane->in.sink = fabric.closing
                        ? NULL
                        : packet_handlers[frame.kind](lane->link, frame.kind, header, NULL, bytes);
    if (frame.offered) answer_offer(lane);
    return head_bytes;
}

static void take_slab(struct lane *lane, const struct arrival *slab) {
    lane->in.taken++;
    for (size_t used = 0, bytes = slab->bytes - sizeof slab->head; used < bytes;) {
        const char *data = slab->body + used;
        used +=
            round_up(lane->in.received < lane->in.expected ? take_payload(lane, data, bytes - used)
                                                           : take_frame(lane, data, bytes - used),
                     8);
    }
    if (lane->in.taken - lane->in.reported >= fabric.window / 2)
        lane_send_note(lane, NOTE_TAKEN, 0);
}

static bool has_its_turn(const struct lane *lane, const struct arrival *slab) {
    return slab->head.number == lane->in.taken && !lane->in.pulling;
}

static void take_early_slabs(struct lane *lane) {
    LIST_FOR_EACH (node, &lane->in.early) {
        if (!has_its_turn(lane, arrival_at(node))) return;
        list_remove(node);
        take_slab(lane, arrival_at(node));
        free(arrival_at(node));
    }
}

static NOINLINE void keep_for_later(struct lane *lane, const struct arrival *slab) {
    struct arrival *copy = must_have(allocate_bytes(sizeof *copy, "packets that came early"));
    memcpy(copy, slab, offsetof(struct arrival, head) + slab->bytes);
    struct list *next = &lane->in.early;
    while (next->previous != &lane->in.early &&
           (int32_t)(arrival_at(next->previous)->head.number - slab->head.number) > 0)
        next = next->previous;
    list_append(next, &copy->queue);
}

static void take_arrival(const struct arrival *arrival) {
    const struct slab_head *head = &arrival->head;
    struct lane *lane = lane_to(head->sender);
    lane_acknowledged(lane, head->taken);
    switch (head->kind) {
    case SLAB_PACKETS:
        if (has_its_turn(lane, arrival))
            take_slab(lane, arrival);
        else
            keep_for_later(lane, arrival);
        take_early_slabs(lane);
        break;
    case NOTE_TAKEN: break;
    case NOTE_PULL: lane_pulled(lane, head->number); break;
    case NOTE_DECLINE: lane_declined(lane); break;
    default: farewell_hear(head->kind);
    }
}

static bool is_from_this_job(const struct arrival *arrival) {
    return arrival->bytes >= sizeof arrival->head && arrival->bytes <= SLAB_BYTES &&
           arrival->head.key == endpoint.key && arrival->head.sender >= 0 &&
           arrival->head.sender < job.size;
}

/* A receive fails when a connection breaks beneath it, which the sender or the launcher reports,
 * or when a stranger has sent too much. */
static void receive_completed(struct operation *operation, size_t bytes, const char *failure) {
    struct arrival *arrival = CONTAINER_OF(operation, struct arrival, operation);
    arrival->bytes = bytes;
    if (!failure && is_from_this_job(arrival)) take_arrival(arrival);
    list_append(&unposted, &arrival->queue);
}

void intake_replenish(void) {
    LIST_FOR_EACH (node, &unposted) {
        struct arrival *arrival = arrival_at(node);
        ssize_t status = fi_recv(endpoint.port, &arrival->head, SLAB_BYTES, NULL, FI_ADDR_UNSPEC,
                                 &arrival->operation);
        if (status == -FI_EAGAIN) return;
        if (status) fatal("libfabric cannot receive: %s", libfabric.strerror((int)-status));
        list_remove(node);
    }
}

int intake_open(void) {
    arrivals = allocate(RECEIVES, sizeof *arrivals, "libfabric's receives");
    if (!arrivals) return SL_ERR_NO_MEM;
    for (int index = 0; index < RECEIVES; index++) {
        arrivals[index].operation.completed = receive_completed;
        list_append(&unposted, &arrivals[index].queue);
    }
    intake_replenish();
    return SL_SUCCESS;
}

void lane_drop_early(struct lane *lane) {
    LIST_FOR_EACH (node, &lane->in.early) free(arrival_at(node));
}

void intake_close(void) {
    list_init(&unposted);
    free(arrivals);
}
