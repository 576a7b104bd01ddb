/* The receiving half of the shared-memory transport. */
#include "boot/boot.h"
#include "transport/shm/channel.h"

/* So that one busy sender cannot keep a poll from returning. */
enum { CELLS_PER_POLL = 64 };

struct source {
    struct ring_reader reader;
    struct channel *channel; /* NULL for the inbox, whose cells name their senders. */
};

static struct source sources[1 + PAIR_RINGS];
static int source_count;

void shm_open_readers(void) {
    sources[0] = (struct source){
        .reader = {.ring = segment_inbox(job.local_rank), .data_bytes = segment_layout.inbox_data}};
    source_count = 1;
}

static void follow_to_pair_ring(struct channel *channel, uint32_t number) {
    if (number >= PAIR_RINGS) return; /* Another sender took the last one. */
    struct source *source = &sources[source_count++];
    *source = (struct source){
        .reader = {.ring = segment_pair_ring(job.local_rank, number), .data_bytes = PAIR_RING_DATA},
        .channel = channel};
    channel->link->return_ring = &source->reader;
}

static void read_piece(struct ring_reader *reader, struct channel *channel, const struct cell *cell,
                       union label label) {
    const char *piece = ring_take_piece(reader, label.bytes);
    if (label.form == CELL_FIRST) {
        __builtin_prefetch(piece);
        memcpy(&channel->expected, cell->body + PACKET_HEADER_MAX, sizeof channel->expected);
        channel->received = 0;
        channel->sink = packet_handlers[label.kind](channel->link, label.kind, cell->body,
                                                    channel->expected == label.bytes ? piece : NULL,
                                                    channel->expected);
    }
    sink_write(channel->sink, channel->received, piece, label.bytes);
    channel->received += label.bytes;
    if (channel->received == channel->expected && channel->sink)
        channel->sink->filled(channel->sink);
}

static NOINLINE void drain(struct source *source) {
    union label label;
    const struct cell *cell;
    for (int count = 0; count < CELLS_PER_POLL && (cell = ring_peek(&source->reader, &label));
         count++) {
        struct channel *channel = source->channel ? source->channel : shm_channel(label.sender);
        if (LIKELY(label.form == CELL_WHOLE))
            packet_deliver(channel->link, label.kind, cell->body, cell->body + label.header_bytes,
                           label.bytes);
        else if (label.form == CELL_SWITCH)
            follow_to_pair_ring(channel, label.kind);
        else
            read_piece(&source->reader, channel, cell, label);
        ring_consume(&source->reader);
    }
}

bool shm_read(void) {
    bool moved = false;
    for (int index = 0; index < source_count; index++) {
        union label label;
        if (!ring_peek(&sources[index].reader, &label)) continue;
        drain(&sources[index]);
        moved = true;
    }
    return moved;
}
