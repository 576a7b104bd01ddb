/* Broadcast in shared memory: the root posts piece after piece, and the others copy behind it. */
#include "coll/node/channel.h"
#include "coll/node/copy.h"
#include "coll/plan.h"

enum { BCAST_PIECE_BYTES = 32 << 10 };

/* Readers with processors of their own are idle until the first piece is there (shm/bcast-256K). */
static size_t piece_bytes(const struct channel *channel) {
    return channel->crowded ? channel->piece_bytes : BCAST_PIECE_BYTES;
}

static bool post_piece(struct collective *collective, const struct buffer *data) {
    struct cursor *at = &collective->at;
    size_t bytes = min_size(data->bytes - at->offset, piece_bytes(collective->channel));
    char *room = channel_reserve(collective->channel, THIS_ROUND, bytes);
    if (!room) return false;
    copy_to_board(collective->channel, room, data, at->offset, bytes);
    channel_publish(collective, THIS_ROUND, data->bytes);
    at->total = data->bytes;
    return true;
}

/* The root's size decides the number of rounds, so a rank that disagrees stays in step. */
static bool copy_piece(struct collective *collective, const struct buffer *room, int root) {
    const struct post *post = channel_post(collective->channel, root);
    if (!post) return false;
    collective->at.total = post_total(post);
    take_piece(collective, room, post_data(collective->channel, root, post), post_total(post),
               piece_bytes(collective->channel));
    return true;
}

enum step node_bcast(struct collective *collective, const struct stage *stage) {
    do {
        bool moved = stage->root == collective->channel->me
                         ? post_piece(collective, &stage->to.first)
                         : copy_piece(collective, &stage->to.first, stage->root);
        if (!moved) return STEP_WATCHING;
        channel_finish(collective);
        collective->at.offset += piece_bytes(collective->channel);
    } while (collective->at.offset < collective->at.total);
    return STEP_DONE;
}
