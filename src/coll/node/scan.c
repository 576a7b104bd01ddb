/* Scans in shared memory, which combine from the left as scan_chain does. Every member combines
 * short operands for itself. Long ones go up the chain as running totals, piece behind piece. */
#include "coll/fold.h"
#include "coll/node/channel.h"
#include "coll/node/copy.h"
#include "coll/plan.h"

enum { PUBLISH, FOLD };

/* Of all members' operands. Reading them costs no more than waiting for one member would. */
enum {
    MOST_TO_REREAD = 64 << 10,
    /* Of one operand, where each link of the chain would wait for a processor. */
    MOST_CROWDED_TO_REREAD = 32 << 10,
    SCAN_PIECE_BYTES = 16 << 10
};

static void fold_two(struct collective *collective, const char *left, const char *right, char *out,
                     size_t bytes) {
    fold(collective, (const char *[]){left, right}, 2, out, bytes);
}

/* In a slot's total: some member so far has disagreed on the size. */
#define MISMATCHED ((size_t)1 << 47)

/* NULL until it is there. */
static const char *operand_of(struct collective *collective, const struct stage *stage,
                              int member) {
    const struct outbox_slot *slot = channel_slot(collective->channel, member);
    if (!slot) return NULL;
    collective->at.total = slot_total(slot) & ~MISMATCHED;
    if (UNLIKELY(slot_total(slot) != stage->from.first.bytes)) {
        collective_fail(collective, SL_ERR_TRUNCATE);
        collective->at.mismatched = true;
    }
    return slot_data(collective->channel, member, slot);
}

static enum step scan_rereading(struct collective *collective, const struct stage *stage) {
    struct channel *channel = collective->channel;
    struct cursor *at = &collective->at;
    const struct buffer *own = &stage->from.first;
    char *result = stage->to.first.base;
    if (at->phase == PUBLISH) {
        char *room = channel_reserve(channel, THIS_ROUND, own->bytes);
        if (!room) return STEP_WATCHING;
        copy_to_outbox(channel, room, own, 0, own->bytes);
        channel_publish(collective, THIS_ROUND, own->bytes);
        at->phase = FOLD;
    }
    /* In place, its own operand is by now only in its slot. */
    for (int count = channel->me + !collective->exclusive; at->arrived < count; at->arrived++) {
        const char *operand = operand_of(collective, stage, at->arrived);
        if (!operand) return STEP_WATCHING;
        if (at->mismatched) break;
        if (at->arrived)
            fold_two(collective, result, operand, result, own->bytes);
        else
            copy_from_outbox(&stage->to.first, 0, operand, own->bytes);
    }
    channel_finish(collective);
    return STEP_DONE;
}

/* The first member's size decides the number of rounds, so one that disagrees stays in step. */
static bool scan_piece(struct collective *collective, const struct stage *stage, size_t step) {
    struct channel *channel = collective->channel;
    struct cursor *at = &collective->at;
    char *own = buffer_moved(stage->from.first, (int64_t)at->offset).base,
         *result = buffer_moved(stage->to.first, (int64_t)at->offset).base;
    bool is_first = channel->me == 0, is_last = channel->me == channel->size - 1;
    const char *below = is_first ? NULL : operand_of(collective, stage, channel->me - 1);
    if (is_first) at->total = stage->from.first.bytes;
    if (!is_first && !below) return false;
    size_t bytes = at->mismatched ? 0 : buffer_share(&stage->from.first, at->offset, step);
    char *total = is_last ? result : channel_reserve(channel, THIS_ROUND, bytes);
    if (!is_last && !total) return false;
    if (is_first)
        copy_to_outbox(channel, total, &stage->from.first, at->offset, bytes);
    else if (!is_last || !collective->exclusive)
        fold_two(collective, below, own, total, bytes);
    if (!is_last)
        channel_publish(collective, THIS_ROUND, at->total | (at->mismatched ? MISMATCHED : 0));
    const char *due = collective->exclusive ? below : is_first ? own : total;
    if (due && due != result) copy_from_outbox(&stage->to.first, at->offset, due, bytes);
    return true;
}

enum step node_scan(struct collective *collective, const struct stage *stage) {
    struct cursor *at = &collective->at;
    size_t size = (size_t)stage->team->size;
    size_t most = collective->channel->crowded ? MOST_CROWDED_TO_REREAD * size : MOST_TO_REREAD;
    if (size > 2 && stage->from.first.bytes * size <= most)
        return scan_rereading(collective, stage);
    size_t step = SCAN_PIECE_BYTES - SCAN_PIECE_BYTES % (unsigned)collective->reducer.unit;
    do {
        if (!scan_piece(collective, stage, step)) return STEP_WATCHING;
        channel_finish(collective);
        at->offset += step;
    } while (at->offset < at->total);
    return STEP_DONE;
}
