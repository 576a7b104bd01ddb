/* Posting on a board, and knowing when a post's place is free again. */
#include "coll/node/channel.h"
#include "transport/shm/segment.h"

static void note_reusable(struct channel *channel, uint64_t round) {
    if (!channel->units_used && round > channel->reusable) channel->reusable = round;
    while (channel->reusable < round) {
        uint64_t *units = &channel->units_of[++channel->reusable % BOARD_POSTS];
        channel->units_used &= ~*units;
        *units = 0;
    }
}

void channel_saw_all(struct channel *channel) {
    /* A member posts at most one round ahead of the one that it is in. */
    if (channel->round > 2) note_reusable(channel, channel->round - 2);
}

static NOINLINE void look_how_far_all_are(struct channel *channel) {
    uint64_t least = channel->round - 1;
    for (int member = 0; member < channel->size && least > channel->reusable; member++) {
        uint64_t finished =
            atomic_load_explicit(&channel->boards[member]->finished, memory_order_acquire);
        if (finished < least) least = finished;
    }
    note_reusable(channel, least);
}

/* Takes the lowest free run that is aligned to its size, which keeps few pages in use. */
static char *take_units(struct channel *channel, uint64_t round, size_t bytes) {
    unsigned count = 1;
    while ((size_t)count * BULK_UNIT_BYTES < bytes) count *= 2;
    for (unsigned unit = 0; unit + count <= BULK_UNITS; unit += count) {
        uint64_t units = ((UINT64_C(1) << count) - 1) << unit;
        if (channel->units_used & units) continue;
        channel->units_used |= units;
        channel->units_of[round % BOARD_POSTS] = units;
        channel->reserved_unit = unit;
        return channel->own->bulk[unit];
    }
    return NULL;
}

static inline char *try_reserve(struct channel *channel, uint64_t round, size_t bytes) {
    if (round - channel->reusable > BOARD_POSTS) return NULL;
    if (bytes > POST_INLINE_BYTES) return take_units(channel, round, bytes);
    channel->reserved_unit = BULK_UNITS;
    return channel->own->posts[round % BOARD_POSTS].inline_data;
}

char *channel_reserve(struct channel *channel, enum when when, size_t bytes) {
    char *room = try_reserve(channel, channel->round + when, bytes);
    if (LIKELY(room)) return room;
    look_how_far_all_are(channel);
    return try_reserve(channel, channel->round + when, bytes);
}

static void announce(struct collective *collective) {
    const struct channel *channel = collective->channel;
    collective->moved = true;
    if (!channel->local_ranks) {
        segment_wake_all();
        return;
    }
    for (int member = 0; member < channel->size; member++)
        if (member != channel->me) segment_wake(channel->local_ranks[member]);
}

void channel_publish(struct collective *collective, enum when when, size_t total) {
    struct channel *channel = collective->channel;
    uint64_t round = channel->round + when;
    struct post *post = &channel->own->posts[round % BOARD_POSTS];
    post->label = (uint64_t)total << 8 | channel->reserved_unit;
    atomic_store_explicit(&post->round, round, memory_order_release);
    announce(collective);
}

void channel_finish(struct collective *collective) {
    struct channel *channel = collective->channel;
    atomic_store_explicit(&channel->own->finished, channel->round++, memory_order_release);
    collective->at.arrived = 0;
    announce(collective);
}
