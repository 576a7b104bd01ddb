#include "transport/framing.h"

#include "base/copy.h"
#include "base/memory.h"

#include <stdlib.h>

size_t frame_cut(char *to, struct packet *packet, size_t payload_bytes) {
    size_t head_bytes = packet->position ? 0 : frame_write_head(to, packet);
    buffer_read(&packet->payload, frame_advance(packet, payload_bytes), to + head_bytes,
                payload_bytes);
    return head_bytes + payload_bytes;
}

bool fragment_drop(struct link *link, struct packet *packet) {
    (void)link;
    frame_advance(packet, frame_payload_left(packet));
    return true;
}

bool frame_push(struct list *packets, struct link *link, fragment_sender *send) {
    bool moved = false;
    for (struct packet *packet;
         (packet = LIST_FIRST(struct packet, packets, queue)) && send(link, packet); moved = true) {
        if (frame_left(packet)) continue;
        list_remove(&packet->queue);
        packet->sent(packet);
    }
    return moved;
}

void reassembly_cut(struct reassembly *reassembly) {
    struct sink *sink = reassembly_missing(reassembly) ? reassembly->sink : NULL;
    *reassembly = (struct reassembly){0};
    if (sink && sink->cut) sink->cut(sink);
}

ALWAYS_INLINE size_t reassembly_take(struct reassembly *reassembly, struct link *from,
                                     const char *data, size_t available) {
    size_t head_bytes = 0;
    if (!reassembly_missing(reassembly)) {
        union frame frame;
        if (available < sizeof frame) return 0;
        memcpy(&frame, data, sizeof frame);
        if (frame.header_bytes > PACKET_HEADER_MAX) return FRAME_MALFORMED;
        head_bytes = sizeof frame + frame.header_bytes;
        if (available < head_bytes) return 0;
        _Alignas(8) char header[PACKET_HEADER_MAX] = {0}; /* It may be too short for its kind. */
        copy_short(header, data + sizeof frame, frame.header_bytes);
        bool whole = frame.payload_bytes <= available - head_bytes;
        if (!reassembly_begin(reassembly, from, frame.kind, header,
                              whole ? data + head_bytes : NULL, frame.payload_bytes))
            return FRAME_MALFORMED;
        if (whole && !reassembly->sink) {
            reassembly->expected = 0;
            return head_bytes + frame.payload_bytes;
        }
    }
    size_t bytes = min_size(available - head_bytes, reassembly_missing(reassembly));
    sink_write(reassembly->sink, reassembly->received, data + head_bytes, bytes);
    reassembly_count(reassembly, bytes);
    return head_bytes + bytes;
}

ALWAYS_INLINE bool reassembly_take_fragment(struct reassembly *reassembly, struct link *from,
                                            const char *data, size_t bytes) {
    for (size_t used; bytes; data += used, bytes -= used) {
        used = reassembly_take(reassembly, from, data, bytes);
        if (!used || used == FRAME_MALFORMED) return false;
    }
    return true;
}

struct early_fragment {
    struct list order;
    uint32_t number;
    size_t bytes;
    char data[];
};

static struct early_fragment *early_at(struct list *node) {
    return CONTAINER_OF(node, struct early_fragment, order);
}

static NOINLINE bool keep(struct sequence *sequence, uint32_t number, const char *data,
                          size_t bytes) {
    if ((int32_t)(number - sequence->next) < 0) return false;
    struct list *before = sequence->early.previous;
    while (before != &sequence->early && (int32_t)(early_at(before)->number - number) > 0)
        before = before->previous;
    if (before != &sequence->early && early_at(before)->number == number) return false;
    struct early_fragment *early =
        must_allocate_bytes(sizeof *early + bytes, "fragments that came early");
    early->number = number;
    early->bytes = bytes;
    memcpy(early->data, data, bytes);
    list_append(before->next, &early->order);
    return true;
}

static NOINLINE bool take_early(struct sequence *sequence, struct link *from) {
    bool sound = true;
    LIST_FOR_EACH_ITEM (struct early_fragment, early, &sequence->early, order) {
        if (!sound || early->number != sequence->next) break;
        sequence->next++;
        list_remove(&early->order);
        sound = reassembly_take_fragment(&sequence->reassembly, from, early->data, early->bytes);
        free(early);
    }
    return sound;
}

ALWAYS_INLINE bool sequence_take(struct sequence *sequence, struct link *from, uint32_t number,
                                 const char *data, size_t bytes) {
    if (UNLIKELY(number != sequence->next)) return keep(sequence, number, data, bytes);
    sequence->next++;
    return reassembly_take_fragment(&sequence->reassembly, from, data, bytes) &&
           (LIKELY(list_empty(&sequence->early)) || take_early(sequence, from));
}

void sequence_close(struct sequence *sequence) {
    LIST_FOR_EACH (node, &sequence->early) free(early_at(node));
}

void sequence_cut(struct sequence *sequence) {
    sequence_close(sequence);
    list_init(&sequence->early);
    reassembly_cut(&sequence->reassembly);
}
