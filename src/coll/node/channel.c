/* Opening a channel, taking turns in it, and giving its memory back. */
#include "coll/node/channel.h"

#include "base/memory.h"
#include "base/settings.h"
#include "coll/plan.h"
#include "host/host.h"
#include "host/segment.h"

#include <stdlib.h>

enum {
    /* Leaves the rest of the arena to its other users. */
    OUTBOXES_BYTES_MAX = SEGMENT_ARENA_BYTES / 4 * 3,
    /* Overwriting a line that is still in a reader's private cache is slow, so an outbox is larger
     * than that cache (shm/bcast-large). Ranks that share processors do better to keep the shared
     * cache small (crowd/alltoall-small). A member needs room for two slots and a gap. */
    LARGE_OUTBOX_BYTES = 2 << 20,
    SMALL_OUTBOX_BYTES = 4 * SLOT_BYTES_MAX,
    TURNS_BETWEEN_ATTEMPTS = 256,
    ROOMY_PIECE_BYTES = 64 << 10, /* shm/allreduce-large */
    PIECE_BYTES_PER_MEMBER = 4 << 10,
};

/* An allgather of the members' outboxes. One that has none offers 0, and then all give up. */
struct opening {
    struct stage stage;
    segment_offset offers[];
};

/* Endpoints share these. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct list retired = LIST_INIT(retired); /* Freed here, but not yet by every member. */

struct channel *channel_new(const struct team *team) {
    struct channel *channel = allocate(1, sizeof *channel, "a communicator's collectives");
    if (!channel) return NULL;
    channel->team = team;
    channel->size = team->size;
    channel->me = team->me;
    channel->round = 1;
    list_init(&channel->turns);
    channel->crowded = host_is_crowded();
    size_t piece = max_size(ROOMY_PIECE_BYTES, (size_t)team->size * PIECE_BYTES_PER_MEMBER);
    channel->piece_bytes = channel->crowded ? SLOT_BYTES_MAX : min_size(piece, SLOT_BYTES_MAX);
    channel->share_bytes =
        channel->piece_bytes / CACHE_LINE / (size_t)(team->size - 1) * CACHE_LINE;
    return channel;
}

static void free_outbox(struct channel *channel) {
    if (!channel->own) return;
    segment_free((segment_offset)((char *)channel->own - segment_base), channel->outbox_bytes);
    channel->own = NULL;
    own_entry->outbox_bytes -= channel->outbox_bytes;
}

static void free_unused(struct channel *another) {
    pthread_mutex_lock(&mutex);
    if (another) list_append(&retired, &another->retired);
    LIST_FOR_EACH_ITEM (struct channel, channel, &retired, retired) {
        if (!atomic_load_explicit(&channel->own->unused, memory_order_acquire)) continue;
        list_remove(&channel->retired);
        free_outbox(channel);
        free(channel);
    }
    pthread_mutex_unlock(&mutex);
}

/* Members free a communicator at different times, and slower ones may still read this outbox. The
 * last to leave tells the others. */
void channel_free(struct channel *channel) {
    if (!channel->outboxes) {
        free(channel->opening); /* If it was revoked meanwhile. Others may still use the outbox. */
        free(channel);
        return;
    }
    if (atomic_fetch_add(&channel->outboxes[0]->departed, 1) == channel->size - 1)
        for (int member = 0; member < channel->size; member++)
            atomic_store_explicit(&channel->outboxes[member]->unused, true, memory_order_release);
    free((void *)channel->outboxes);
    free_unused(channel);
}

/* Boards that are left go with the segment. */
void channels_close(void) {
    LIST_DRAIN (struct channel, channel, &retired, retired) free(channel);
}

void channel_enqueue(struct turn *turn) {
    struct channel *channel = turn->channel;
    if (channel->uses++ >= settings.coll_shared_after) list_append(&channel->turns, &turn->queue);
}

void channel_dequeue(struct turn *turn) {
    list_remove(&turn->queue);
    struct turn *next = LIST_FIRST(struct turn, &turn->channel->turns, queue);
    if (next) collective_wake(next->collective);
}

bool channel_awaits_dead(const struct channel *channel) {
    const struct team *team = channel->team;
    for (int member = 0; member < channel->size; member++)
        if (context_peer(team->context, team_rank(team, member))->dead &&
            channel->outboxes[member]->finished < channel->round)
            return true;
    return false;
}

/* A rank that failed here could not tell the others, so these few bytes have to be had. */
static void offer_outbox(struct channel *channel) {
    struct opening *opening = channel->opening = must_allocate(
        1, sizeof *opening + (size_t)channel->size * sizeof(segment_offset), "outboxes' places");
    free_unused(NULL);
    /* Only its owner knows an outbox's size, so members need not agree on it. */
    bool large = !channel->crowded && channel->team->number % GRID_LEVELS == 0 &&
                 own_entry->outbox_bytes < OUTBOXES_BYTES_MAX / 2;
    channel->outbox_bytes = large ? LARGE_OUTBOX_BYTES : SMALL_OUTBOX_BYTES;
    channel->bulk_lines = (channel->outbox_bytes - sizeof(struct outbox)) / CACHE_LINE;
    segment_offset offset =
        own_entry->outbox_bytes < OUTBOXES_BYTES_MAX ? segment_allocate(channel->outbox_bytes) : 0;
    if (offset) {
        channel->own = segment_at(offset);
        own_entry->outbox_bytes += channel->outbox_bytes;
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
        free_outbox(channel);
        return;
    }
    channel->outboxes =
        (struct outbox **)must_allocate(size, 2 * sizeof(void *), "outboxes' places");
    channel->operands = (const char **)(channel->outboxes + size);
    for (size_t member = 0; member < size; member++)
        channel->outboxes[member] = segment_at(offers[member]);
}

enum step channel_enter(struct collective *collective, const struct stage *stage) {
    struct channel *channel = collective->channel;
    if (channel->turns.next != &stage->turn.queue) return STEP_QUEUED;
    if (!channel->outboxes && channel->turns_refused % TURNS_BETWEEN_ATTEMPTS == 0) {
        if (!channel->opening) offer_outbox(channel);
        if (allgather_doubling(collective, &channel->opening->stage) == STEP_AGAIN)
            return STEP_AGAIN;
        accept_offers(channel, channel->opening->offers);
        free(channel->opening);
        channel->opening = NULL;
        collective->at = (struct cursor){0};
    }
    collective->running = channel->outboxes ? stage->on_node : stage->by_messages;
    if (!channel->outboxes) {
        channel->turns_refused++;
        channel_dequeue(&collective->stages[collective->current].turn);
    }
    return STEP_AGAIN;
}
