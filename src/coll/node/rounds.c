/* Posting on a board, and knowing when a post's place is free again. */
#include "coll/node/channel.h"
#include "host/segment.h"

/* Returns the board of one that is furthest behind. */
static NOINLINE struct board *look_how_far_all_are(struct channel *channel) {
    struct board *slowest = channel->own;
    uint64_t least = channel->round - 1;
    for (int member = 0; member < channel->size && least > channel->reusable; member++) {
        uint64_t finished =
            atomic_load_explicit(&channel->boards[member]->finished, memory_order_acquire);
        if (finished >= least) continue;
        least = finished;
        slowest = channel->boards[member];
    }
    /* No post lies further than BOARD_POSTS past `reusable`. Older entries are behind the tail. */
    for (uint64_t step = 1; step <= BOARD_POSTS && channel->reusable + step <= least; step++) {
        uint64_t end = channel->head_after[(channel->reusable + step) % BOARD_POSTS];
        if (end > channel->tail) channel->tail = end;
    }
    if (least > channel->reusable) channel->reusable = least;
    return slowest;
}

static char *take_bulk(struct channel *channel, uint64_t round, size_t bytes) {
    uint64_t lines = round_up(bytes, 2 * (size_t)CACHE_LINE) / CACHE_LINE;
    uint64_t start = channel->head, lap_start = channel->lap_start;
    if (start + lines > lap_start + channel->bulk_lines) start = lap_start += channel->bulk_lines;
    if (start + lines > channel->tail + channel->bulk_lines) return NULL;
    if (UNLIKELY(!start)) segment_prefault(channel->own, channel->board_bytes);
    channel->lap_start = lap_start;
    channel->head = channel->head_after[round % BOARD_POSTS] = start + lines;
    channel->reserved_place = (unsigned)(start - lap_start);
    return channel->own->bulk[channel->reserved_place];
}

static inline char *try_reserve(struct channel *channel, uint64_t round, size_t bytes) {
    if (round - channel->reusable > BOARD_POSTS) return NULL;
    if (bytes > POST_INLINE_BYTES) return take_bulk(channel, round, bytes);
    channel->reserved_place = PLACE_INLINE;
    return channel->own->posts[round % BOARD_POSTS].inline_data;
}

char *channel_reserve(struct channel *channel, enum when when, size_t bytes) {
    char *room = try_reserve(channel, channel->round + when, bytes);
    for (bool look = !room; UNLIKELY(look);) {
        struct board *slowest = look_how_far_all_are(channel);
        room = try_reserve(channel, channel->round + when, bytes);
        look = !room && waiters_join_if_sleepy(&slowest->awaiting_finish);
    }
    return room;
}

void channel_publish(struct collective *collective, enum when when, size_t total) {
    struct channel *channel = collective->channel;
    uint64_t round = channel->round + when;
    struct post *post = &channel->own->posts[round % BOARD_POSTS];
    post->label = (uint64_t)total << PLACE_BITS | channel->reserved_place;
    atomic_store_explicit(&post->round, round, memory_order_release);
    collective->moved = true;
    waiters_wake(&channel->own->awaiting_post);
}

void channel_finish(struct collective *collective) {
    struct channel *channel = collective->channel;
    atomic_store_explicit(&channel->own->finished, channel->round++, memory_order_release);
    collective->at.arrived = 0;
    collective->moved = true;
    waiters_wake(&channel->own->awaiting_finish);
}
