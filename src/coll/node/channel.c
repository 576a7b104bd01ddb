/* Opening a channel, taking turns in it, and giving its memory back. */
#include "coll/node/channel.h"

#include "base/memory.h"
#include "base/settings.h"
#include "coll/fold.h"
#include "coll/plan.h"
#include "host/host.h"
#include "host/segment.h"

#include <stdlib.h>

enum {
    /* Leaves the rest of the arena to its other users. */
    BOARDS_BYTES_MAX = SEGMENT_ARENA_BYTES / 4 * 3,
    /* Overwriting a line that is still in a reader's private cache is slow, so a board is larger
     * than that cache (shm/bcast-256K). Ranks that share processors do better to keep the shared
     * cache small (crowd/alltoall-1K). A member needs room for two posts and a gap. */
    LARGE_BOARD_BYTES = 2 << 20,
    SMALL_BOARD_BYTES = 4 * POST_BYTES_MAX,
    TURNS_BETWEEN_ATTEMPTS = 256,
    ROOMY_FAN_IN = 8,
    ROOMY_PIECE_BYTES = 64 << 10, /* shm/allreduce-4M */
    PIECE_BYTES_PER_MEMBER = 4 << 10,
};

/* An allgather of the members' boards. One that has none offers 0, and then all give up. */
struct opening {
    struct stage stage;
    segment_offset offers[];
};

static struct list retired = LIST_INIT(retired); /* Freed here, but not yet by every member. */
static size_t bytes_held;

struct channel *channel_new(const struct team *team) {
    struct channel *channel = allocate(1, sizeof *channel, "a communicator's collectives");
    if (!channel) return NULL;
    channel->team = team;
    channel->size = team->size;
    channel->me = team->me;
    channel->round = 1;
    list_init(&channel->turns);

    /* When ranks share processors, every round costs each of them a context switch. */
    channel->crowded = host_is_crowded();
    channel->fan_in = channel->crowded ? CHANNEL_MEMBERS_MAX : ROOMY_FAN_IN;
    if (settings.coll_fan_in > 1) channel->fan_in = seating_of((int)settings.coll_fan_in).seats;
    size_t piece = max_size(ROOMY_PIECE_BYTES, (size_t)team->size * PIECE_BYTES_PER_MEMBER);
    channel->piece_bytes = channel->crowded ? POST_BYTES_MAX : min_size(piece, POST_BYTES_MAX);
    return channel;
}

static void free_board(struct channel *channel) {
    if (!channel->own) return;
    segment_free((segment_offset)((char *)channel->own - segment_base), channel->board_bytes);
    channel->own = NULL;
    bytes_held -= channel->board_bytes;
}

static void free_deserted(void) {
    LIST_FOR_EACH (node, &retired) {
        struct channel *channel = CONTAINER_OF(node, struct channel, retired);
        if (!atomic_load_explicit(&channel->own->deserted, memory_order_acquire)) continue;
        list_remove(node);
        free_board(channel);
        free(channel);
    }
}

/* Members free a communicator at different times, and slower ones may still read this board. The
 * last to leave tells the others. */
void channel_free(struct channel *channel) {
    if (!channel->boards) {
        free(channel->opening); /* If it was revoked meanwhile. Others may still use the board. */
        free(channel);
        return;
    }
    if (atomic_fetch_add(&channel->boards[0]->departed, 1) == channel->size - 1)
        for (int member = 0; member < channel->size; member++)
            atomic_store_explicit(&channel->boards[member]->deserted, true, memory_order_release);
    free((void *)channel->boards);
    list_append(&retired, &channel->retired);
    free_deserted();
}

/* Boards that are left go with the segment. */
void channels_close(void) {
    LIST_FOR_EACH (node, &retired) free(CONTAINER_OF(node, struct channel, retired));
    list_init(&retired);
    bytes_held = 0;
}

void channel_enqueue(struct channel *channel, struct stage *stage) {
    if (channel->uses++ >= settings.coll_shared_after) list_append(&channel->turns, &stage->turn);
}

void channel_dequeue(struct channel *channel, struct stage *stage) {
    list_remove(&stage->turn);
    if (!list_empty(&channel->turns))
        collective_wake(CONTAINER_OF(channel->turns.next, struct stage, turn)->collective);
}

/* A rank that failed here could not tell the others, so these few bytes have to be had. */
static void offer_board(struct channel *channel) {
    struct opening *opening = channel->opening = must_have(allocate(
        1, sizeof *opening + (size_t)channel->size * sizeof(segment_offset), "boards' places"));
    free_deserted();
    /* Only its owner knows a board's size, so members need not agree on it. */
    bool large = !channel->crowded && bytes_held < BOARDS_BYTES_MAX / 2;
    channel->board_bytes = large ? LARGE_BOARD_BYTES : SMALL_BOARD_BYTES;
    channel->bulk_lines = (channel->board_bytes - sizeof(struct board)) / CACHE_LINE;
    segment_offset offset =
        bytes_held < BOARDS_BYTES_MAX ? segment_allocate(channel->board_bytes) : 0;
    if (offset) {
        channel->own = segment_at(offset);
        bytes_held += channel->board_bytes;
    }
    opening->offers[channel->me] = offset;
    opening->stage.team = channel->team;
    opening->stage.to = blocks_of_bytes(opening->offers, sizeof offset);
    opening->stage.from = one_block(block_at(&opening->stage.to, channel->me));
}

static void accept_offers(struct channel *channel, const segment_offset *offers) {
    size_t size = (size_t)channel->size;
    for (size_t member = 0; member < size; member++) {
        if (offers[member]) continue;
        free_board(channel);
        return;
    }
    channel->boards =
        (struct board **)must_have(allocate(size, 2 * sizeof(void *), "boards' places"));
    channel->operands = (const char **)(channel->boards + size);
    for (size_t member = 0; member < size; member++)
        channel->boards[member] = segment_at(offers[member]);
}

enum step channel_enter(struct collective *collective, const struct stage *stage) {
    struct channel *channel = collective->channel;
    if (channel->turns.next != &stage->turn) return STEP_QUEUED;
    if (!channel->boards && channel->turns_refused % TURNS_BETWEEN_ATTEMPTS == 0) {
        if (!channel->opening) offer_board(channel);
        if (allgather_doubling(collective, &channel->opening->stage) == STEP_AGAIN)
            return STEP_AGAIN;
        accept_offers(channel, channel->opening->offers);
        free(channel->opening);
        channel->opening = NULL;
        collective->at = (struct cursor){0};
    }
    collective->running = channel->boards ? stage->on_node : stage->by_messages;
    if (!channel->boards) {
        channel->turns_refused++;
        channel_dequeue(channel, &collective->stages[collective->current]);
    }
    return STEP_AGAIN;
}
