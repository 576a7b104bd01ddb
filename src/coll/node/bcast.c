/* Broadcast in shared memory: the root publishes piece after piece, and others copy behind it. */
#include "coll/node/channel.h"
#include "coll/node/copy.h"
#include "coll/plan.h"

enum { BCAST_PIECE_BYTES = 32 << 10 };

/* Readers with their own processors are idle until the first piece is there (shm/bcast-large). */
static size_t piece_bytes(const struct channel *channel) {
    return channel->crowded ? channel->piece_bytes : BCAST_PIECE_BYTES;
}

static bool publish_piece(struct collective *collective, const struct buffer *data) {
    struct cursor *at = &collective->at;
    size_t bytes = min_size(data->bytes - at->offset, piece_bytes(collective->channel));
    char *room = channel_reserve(collective->channel, THIS_ROUND, bytes);
    if (!room) return false;
    copy_to_outbox(collective->channel, room, data, at->offset, bytes);
    channel_publish(collective, THIS_ROUND, data->bytes);
    at->total = data->bytes;
    return true;
}

/* The root's size decides the number of rounds, so a rank that disagrees stays in step. */
static bool copy_piece(struct collective *collective, const struct buffer *room, int root) {
    const struct outbox_slot *slot = channel_slot(collective->channel, root);
    if (!slot) return false;
    collective->at.total = slot_total(slot);
    take_piece(collective, room, slot_data(collective->channel, root, slot), slot_total(slot),
               piece_bytes(collective->channel));
    return true;
}

enum step node_bcast(struct collective *collective, const struct stage *stage) {
    do {
        bool moved = stage->root == collective->channel->me
                         ? publish_piece(collective, &stage->to.first)
                         : copy_piece(collective, &stage->to.first, stage->root);
        if (!moved) return STEP_WATCHING;
        channel_finish(collective);
        collective->at.offset += piece_bytes(collective->channel);
    } while (collective->at.offset < collective->at.total);
    return STEP_DONE;
}
