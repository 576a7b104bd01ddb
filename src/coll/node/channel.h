/* A team's shared memory for collectives. Each member has a board that only it writes.
 *
 * Members go through the same numbered rounds. In a round a member may put one post on its board
 * and read any others' posts, and then it finishes the round. A post's place is used again only
 * when every member has finished its round. A release store publishes each post and each finish,
 * and acquire loads read them, so data needs no other fence. */
#pragma once

#include "coll/collective.h"

#include <stdatomic.h>

enum {
    CHANNEL_MEMBERS_MAX = 1024,
    BOARD_POSTS = 64, /* How far a member may run ahead of the slowest. */
    POST_INLINE_BYTES = 112,
    BULK_UNITS = 62, /* With the posts, a board then fits in 512 KiB. */
    BULK_UNIT_BYTES = 8 << 10,
    /* Three fit, and a member never needs more than two at once, so it finds room in the end. */
    POST_BYTES_MAX = 16 * BULK_UNIT_BYTES,
};

/* The flag and the first 48 bytes of data share a cache line. */
struct post {
    _Atomic uint64_t round;
    /* The poster's idea of the operation's size in bytes, above one byte that says at which unit of
     * `bulk` the data starts, or BULK_UNITS if it is inline. One word, so it takes one store. */
    uint64_t label;
    char inline_data[POST_INLINE_BYTES];
};

struct board {
    _Alignas(2 * CACHE_LINE) _Atomic uint64_t finished; /* Read only by a member short of room. */
    /* These two are written by other members, once each, as the channel is freed. */
    _Alignas(2 * CACHE_LINE) atomic_int departed; /* Counted on member 0's board. */
    atomic_bool deserted;
    _Alignas(2 * CACHE_LINE) struct post posts[BOARD_POSTS];
    char bulk[BULK_UNITS][BULK_UNIT_BYTES];
};

struct channel {
    const struct team *team;
    int size, me;
    bool crowded;
    int fan_in;         /* A power of two. */
    size_t piece_bytes; /* Long data is posted in pieces of this size. */

    /* Stages use the channel one at a time, in the order in which their collectives started. */
    struct list turns;
    int64_t uses, turns_refused;

    struct board **boards; /* By member. NULL until the channel is open. */
    struct board *own;
    const char **operands; /* By member: a reduction's room for pointers. */
    int *local_ranks;      /* By member. NULL if the team is the whole host. */
    uint64_t round;        /* The one in progress, counting from 1. */
    uint64_t reusable;     /* Every member is known to have finished this round. */
    uint64_t units_used, units_of[BOARD_POSTS]; /* Bit masks of `bulk`. */
    unsigned reserved_unit;

    struct opening *opening;
    struct list retired;
};

/* A channel takes no shared memory until it has been used a few times. NULL if out of memory. */
struct channel *channel_new(const struct team *team);
void channel_free(struct channel *channel);
void channels_close(void);

/* Puts a stage in the queue, unless it is too early for the channel to open. */
void channel_enqueue(struct channel *channel, struct stage *stage);
void channel_dequeue(struct channel *channel, struct stage *stage);

/* Waits for the stage's turn, tries to open the channel, and hands over to the right algorithm. */
algorithm channel_enter;

static inline algorithm *channel_way(const struct channel *channel, const struct stage *stage) {
    return LIKELY(channel->boards && channel->turns.next == &stage->turn) ? stage->on_node
                                                                          : channel_enter;
}

/* Rounds (rounds.c). */

enum when { THIS_ROUND, NEXT_ROUND };

/* Room for a post's data, or NULL until other members catch up. Fill it and publish it at once. */
char *channel_reserve(struct channel *channel, enum when when, size_t bytes);
void channel_publish(struct collective *collective, enum when when, size_t total);

void channel_finish(struct collective *collective);

/* A member's post of this round, or NULL if it is not there yet. */
static inline const struct post *channel_post(const struct channel *channel, int member) {
    const struct post *post = &channel->boards[member]->posts[channel->round % BOARD_POSTS];
    return atomic_load_explicit(&post->round, memory_order_acquire) == channel->round ? post : NULL;
}

static inline const char *post_data(const struct channel *channel, int member,
                                    const struct post *post) {
    uint8_t unit = (uint8_t)post->label;
    return unit == BULK_UNITS ? post->inline_data : channel->boards[member]->bulk[unit];
}

static inline size_t post_total(const struct post *post) {
    return post->label >> 8;
}

/* To be called on having seen every member's post of this round, which tells how far they are. */
void channel_saw_all(struct channel *channel);

/* Copies into `room` the piece, at the cursor's offset, of a block of `total` bytes. */
static inline void channel_take(struct collective *collective, const struct buffer *room,
                                const char *piece, size_t total, size_t piece_bytes) {
    size_t offset = collective->at.offset, end = bytes_that_fit(collective, total, room->bytes);
    if (offset < end) buffer_write(room, offset, piece, min_size(end - offset, piece_bytes));
}
