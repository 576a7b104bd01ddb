/* Reductions in shared memory, in the order of fold.h. Operands are read in their outboxes. */
#include "coll/fold.h"
#include "coll/node/channel.h"
#include "coll/node/copy.h"
#include "coll/plan.h"

enum { PUBLISH, FOLD, PUBLISH_AHEAD, COPY_SLICES };

/* The bytes of the vector that one round carries, from `offset`. */
static size_t piece_from(const struct collective *collective, const struct stage *stage,
                         size_t offset) {
    size_t left = stage->from.first.bytes - offset, most = collective->channel->piece_bytes;
    return left <= most ? left : most - most % collective->reducer.unit;
}

static bool gets_result(const struct stage *stage) {
    return stage->root == EVERY_MEMBER || stage->root == stage->team->me;
}

/* The members whose slots are combined in one round: `count` of them, from vranks `stride` apart.
 * The first round takes every member of some neighbouring vranks, and later ones one per vrank. */
struct subteam {
    struct vranks vranks;
    int first_vrank, stride, count;
    bool is_last;
};

static struct subteam subteam_of_all(const struct channel *channel) {
    return (struct subteam){.stride = 1, .count = channel->size, .is_last = true};
}

static bool takes_one_round(const struct channel *channel) {
    return channel->size < 2 * channel->fan_in;
}

static struct subteam subteam_of(const struct channel *channel, int level) {
    struct subteam subteam = {.vranks = vranks_of(channel->size), .stride = 1};
    for (int below = 0; below < level; below++) subteam.stride *= channel->fan_in;
    int span = subteam.stride * channel->fan_in;
    subteam.is_last = span >= subteam.vranks.count;
    if (subteam.is_last) span = subteam.vranks.count;
    subteam.first_vrank = vrank_of(subteam.vranks, channel->me) & ~(span - subteam.stride);
    subteam.count = level ? span / subteam.stride
                          : first_member(subteam.vranks, subteam.first_vrank + span) -
                                first_member(subteam.vranks, subteam.first_vrank);
    return subteam;
}

static int member_of(const struct subteam *subteam, int index) {
    if (subteam->stride == 1) return first_member(subteam->vranks, subteam->first_vrank) + index;
    return first_member(subteam->vranks, subteam->first_vrank + index * subteam->stride);
}

/* Fills the channel's `operands` with the subteam's data, from `skip` bytes in. `own`, if given,
 * stands for this member's slot. False until all are there. */
static ALWAYS_INLINE bool collect(struct collective *collective, const struct stage *stage,
                                  const struct subteam *subteam, const char *own, size_t skip) {
    struct channel *channel = collective->channel;
    for (int index = collective->at.arrived; index < subteam->count; index++) {
        int member = member_of(subteam, index);
        if (own && member == channel->me) {
            channel->operands[index] = own;
            continue;
        }
        const struct outbox_slot *slot = channel_slot(channel, member);
        if (!slot) {
            collective->at.arrived = index;
            return false;
        }
        if (UNLIKELY(slot_total(slot) != stage->from.first.bytes)) {
            collective_fail(collective, SL_ERR_TRUNCATE);
            collective->at.mismatched = true;
        }
        channel->operands[index] = slot_data(channel, member, slot) + skip;
    }
    collective->at.arrived = subteam->count;
    return true;
}

/* Folds the channel's `operands`, from afar fetching each part while the last is combined. */
static ALWAYS_INLINE void fold_slots(struct collective *collective, int count, char *out,
                                     size_t bytes) {
    const char **operands = collective->channel->operands;
    if (UNLIKELY(bytes >= LONG_COPY_BYTES) && collective->channel->copy_costs.streaming &&
        collective->reducer.unit <= PREFETCH_DISTANCE) {
        size_t part = PREFETCH_DISTANCE - PREFETCH_DISTANCE % collective->reducer.unit;
        for (int index = 0; index < count; index++)
            prefetch_from_peer(operands[index], min_size(part, bytes));
        for (; bytes > part; bytes -= part, out += part) {
            for (int index = 0; index < count; index++)
                prefetch_from_peer(operands[index] + part, min_size(part, bytes - part));
            fold(collective, operands, count, out, part);
            for (int index = 0; index < count; index++) operands[index] += part;
        }
    }
    fold(collective, operands, count, out, bytes);
}

static ALWAYS_INLINE bool publish_whole(struct collective *collective, const struct stage *stage,
                                        size_t bytes) {
    struct channel *channel = collective->channel;
    if (stage->root == channel->me && takes_one_round(channel)) return true; /* Nobody reads it. */
    char *room = channel_reserve(channel, THIS_ROUND, bytes);
    if (!room) return false;
    copy_to_outbox(channel, room, &stage->from.first, collective->at.offset, bytes);
    channel_publish(collective, THIS_ROUND, stage->from.first.bytes);
    return true;
}

/* Combines a piece with the subteam's, into the next round's slot or at last into the result. */
static ALWAYS_INLINE bool fold_subteam(struct collective *collective, const struct stage *stage,
                                       const struct subteam *subteam, size_t bytes) {
    struct channel *channel = collective->channel;
    struct cursor *at = &collective->at;
    if (subteam->is_last && !gets_result(stage)) return true;
    struct buffer own = buffer_moved(stage->from.first, (int64_t)at->offset);
    static const char nothing;
    if (!collect(collective, stage, subteam, !bytes ? &nothing : at->round ? NULL : own.base, 0))
        return false;
    char *out = subteam->is_last ? buffer_moved(stage->to.first, (int64_t)at->offset).base
                                 : channel_reserve(channel, NEXT_ROUND, bytes);
    if (!subteam->is_last && !out) return false;
    if (!at->mismatched) fold_slots(collective, subteam->count, out, bytes);
    if (!subteam->is_last) channel_publish(collective, NEXT_ROUND, stage->from.first.bytes);
    return true;
}

static ALWAYS_INLINE enum step reduce_whole(struct collective *collective,
                                            const struct stage *stage, bool one_round) {
    struct cursor *at = &collective->at;
    for (;;) {
        size_t bytes = piece_from(collective, stage, at->offset);
        if (at->phase == PUBLISH && !publish_whole(collective, stage, bytes)) return STEP_WATCHING;
        at->phase = FOLD;
        struct subteam subteam = one_round ? subteam_of_all(collective->channel)
                                           : subteam_of(collective->channel, at->round);
        if (!fold_subteam(collective, stage, &subteam, bytes)) return STEP_WATCHING;
        channel_finish(collective);
        at->round++;
        if (!subteam.is_last) continue;
        size_t next = at->offset + bytes;
        /* A root may be the only one to know of a mismatch, and then has to keep in step. */
        if (next == stage->from.first.bytes || (at->mismatched && stage->root == EVERY_MEMBER))
            return STEP_DONE;
        *at = (struct cursor){.offset = next, .mismatched = at->mismatched};
    }
}

/* Every member combines all the data itself: in one round, or if many, subteam by subteam. */
enum step node_reduce_whole(struct collective *collective, const struct stage *stage) {
    return takes_one_round(collective->channel) ? reduce_whole(collective, stage, true)
                                                : reduce_whole(collective, stage, false);
}

/* A piece of the vector, cut into one slice for each member. */
struct slicing {
    size_t offset, bytes, slice_bytes;
};

static struct slicing slicing_from(const struct collective *collective, const struct stage *stage,
                                   size_t offset) {
    size_t bytes = piece_from(collective, stage, offset), unit = collective->reducer.unit;
    if (CACHE_LINE % unit == 0) unit = CACHE_LINE;
    size_t row = unit * (size_t)collective->channel->size;
    return (struct slicing){offset, bytes, (bytes + row - 1) / row * unit};
}

static size_t slice_start(const struct slicing *slicing, int member) {
    return min_size(slicing->slice_bytes * (size_t)member, slicing->bytes);
}

/* Publishes all of a piece but this member's own slice, which nobody else reads. */
static bool publish_slices(struct collective *collective, const struct stage *stage, enum when when,
                           size_t offset) {
    struct channel *channel = collective->channel;
    struct slicing slicing = slicing_from(collective, stage, offset);
    char *room = channel_reserve(channel, when, slicing.bytes);
    if (!room) return false;
    size_t start = slice_start(&slicing, channel->me), end = slice_start(&slicing, channel->me + 1);
    copy_to_outbox(channel, room, &stage->from.first, offset, start);
    copy_to_outbox(channel, room + end, &stage->from.first, offset + end, slicing.bytes - end);
    channel_publish(collective, when, stage->from.first.bytes);
    return true;
}

/* Combines this member's slice of every slot, into its slot of the next round. */
static bool fold_slice(struct collective *collective, const struct stage *stage,
                       const struct slicing *slicing) {
    struct channel *channel = collective->channel;
    struct subteam all = subteam_of_all(channel);
    size_t start = slice_start(slicing, channel->me);
    size_t bytes = slice_start(slicing, channel->me + 1) - start;
    if (!collect(collective, stage, &all, stage->from.first.base + slicing->offset + start, start))
        return false;
    if (collective->at.mismatched) return true;
    char *out = channel_reserve(channel, NEXT_ROUND, bytes);
    if (!out) return false;
    fold_slots(collective, channel->size, out, bytes);
    channel_publish(collective, NEXT_ROUND, stage->from.first.bytes);
    return true;
}

static bool copy_slices(struct collective *collective, const struct stage *stage,
                        const struct slicing *slicing) {
    struct channel *channel = collective->channel;
    for (struct cursor *at = &collective->at; at->arrived < channel->size; at->arrived++) {
        int member = (channel->me + at->arrived) % channel->size;
        const struct outbox_slot *slot = channel_slot(channel, member);
        if (!slot) return false;
        size_t start = slice_start(slicing, member);
        copy_from_outbox(&stage->to.first, slicing->offset + start,
                         slot_data(channel, member, slot),
                         slice_start(slicing, member + 1) - start);
    }
    return true;
}

/* Each member combines one slice of a piece, and in a second round all copy the slices. The next
 * piece is published between the two, so that each piece costs one wait and not two. */
enum step node_reduce_slices(struct collective *collective, const struct stage *stage) {
    struct cursor *at = &collective->at;
    if (at->phase == PUBLISH) {
        if (!publish_slices(collective, stage, THIS_ROUND, 0)) return STEP_WATCHING;
        at->phase = FOLD;
    }
    while (at->offset < stage->from.first.bytes) {
        struct slicing slicing = slicing_from(collective, stage, at->offset);
        size_t next = at->offset + slicing.bytes;
        if (at->phase == FOLD) {
            if (!fold_slice(collective, stage, &slicing)) return STEP_WATCHING;
            channel_finish(collective);
            if (at->mismatched) return STEP_DONE;
            at->phase = PUBLISH_AHEAD;
        }
        if (at->phase == PUBLISH_AHEAD && next < stage->from.first.bytes &&
            !publish_slices(collective, stage, NEXT_ROUND, next))
            return STEP_WATCHING;
        at->phase = COPY_SLICES;
        if (gets_result(stage) && !copy_slices(collective, stage, &slicing)) return STEP_WATCHING;
        channel_finish(collective);
        at->phase = FOLD;
        at->offset = next;
    }
    return STEP_DONE;
}
