/* Gather, scatter, alltoallv and the neighbourhoods in shared memory, in one round. A sender's slot
 * has a table of its blocks, and then those that are short. The rest go as messages, which pipeline
 * better. Only senders decide, so the ranks need not know each other's counts. */
#include "boot/boot.h"
#include "coll/node/channel.h"
#include "coll/node/copy.h"
#include "coll/plan.h"
#include "comm/topology.h"

enum pattern { GATHER, SCATTER, ALLTOALL, NEIGHBORS };
enum { PUBLISH, COPY };

/* Where ranks have processors, a longer block is worth the pieces of a message (shm/gather-mid). */
enum { LONGEST_IN_SLOT = 16 << 10, BY_MESSAGE = (1 << 24) - 1 };

struct entry {
    uint64_t member : 16, offset : 24, bytes : 24; /* Or BY_MESSAGE. */
};

/* One of a member's blocks, and the other end of its way. */
struct edge {
    int member, block;
};

static ALWAYS_INLINE int edge_count(const struct collective *collective, const struct stage *stage,
                                    enum pattern pattern, bool outward) {
    const struct topology *topology = collective->comm->topology;
    int others = stage->team->size - 1;
    if (pattern == NEIGHBORS) return outward ? topology->out_count : topology->in_count;
    if (pattern == ALLTOALL) return others;
    bool with_all = (pattern == SCATTER) == outward;
    return stage->root == stage->team->me ? (with_all ? others : 0) : !with_all;
}

/* Members send to those above them in turn, and receive from those below. */
static ALWAYS_INLINE struct edge edge_at(const struct collective *collective,
                                         const struct stage *stage, enum pattern pattern,
                                         bool outward, int index) {
    const struct topology *topology = collective->comm->topology;
    int size = stage->team->size, me = stage->team->me;
    if (pattern == NEIGHBORS) {
        int block = outward ? index : topology_arrival(topology, index);
        return (struct edge){(outward ? topology->destinations : topology->sources)[block], block};
    }
    int member = pattern != ALLTOALL && me != stage->root ? stage->root
                 : outward                                ? me + 1 + index
                                                          : me + size - 1 - index;
    if (member >= size) member -= size;
    return (struct edge){member, member};
}

static ALWAYS_INLINE bool goes_in_slot(const struct channel *channel, size_t used, size_t bytes) {
    return bytes <= SLOT_BYTES_MAX - used && (bytes <= LONGEST_IN_SLOT || channel->crowded);
}

static size_t padded(size_t bytes) {
    return round_up(bytes, sizeof(struct entry));
}

/* A rank with more neighbours than a table takes sends messages to the rest. */
static ALWAYS_INLINE bool publish(struct collective *collective, const struct stage *stage,
                                  enum pattern pattern) {
    struct channel *channel = collective->channel;
    int count = edge_count(collective, stage, pattern, true),
        listed = count < CHANNEL_MEMBERS_MAX ? count : CHANNEL_MEMBERS_MAX;
    if (!count && pattern != NEIGHBORS) return true;
    size_t table = (size_t)listed * sizeof(struct entry), used = table;
    for (int index = 0; index < listed; index++) {
        struct edge edge = edge_at(collective, stage, pattern, true, index);
        size_t bytes = block_at(&stage->from, edge.block).bytes;
        if (edge.member >= 0 && goes_in_slot(channel, used, bytes)) used += padded(bytes);
    }
    struct entry *entries = (struct entry *)channel_reserve(channel, THIS_ROUND, used);
    if (!entries) return false;
    bool all_in_slot = count == listed;
    used = table;
    for (int index = 0; index < listed; index++) {
        struct edge edge = edge_at(collective, stage, pattern, true, index);
        struct buffer block = block_at(&stage->from, edge.block);
        if (edge.member < 0) block.bytes = 0;
        bool fits = goes_in_slot(channel, used, block.bytes);
        entries[index] =
            (struct entry){(uint16_t)edge.member, used, fits ? block.bytes : BY_MESSAGE};
        all_in_slot &= fits;
        if (!fits || !block.bytes) continue;
        copy_to_outbox(channel, (char *)entries + used, &block, 0, block.bytes);
        used += padded(block.bytes);
        if (UNLIKELY(job.keeps_ledger)) channel_count_share(stage, edge.member, block.bytes);
    }
    channel_publish(collective, THIS_ROUND, (size_t)listed);
    for (int index = 0; !all_in_slot && index < count; index++) {
        struct edge edge = edge_at(collective, stage, pattern, true, index);
        if (index >= listed || entries[index].bytes == BY_MESSAGE)
            stage_send(collective, stage, block_at(&stage->from, edge.block), edge.member);
    }
    return true;
}

/* A neighbour may be one several times, so its table is searched from where the last search ended.
 */
static const struct entry *next_for_neighbor(struct channel *channel, int member,
                                             const struct entry *entries, size_t count) {
    const struct entry *entry =
        channel->operands[member] ? (const struct entry *)channel->operands[member] : entries;
    while (entry < entries + count && entry->member != channel->me) entry++;
    bool found = entry < entries + count;
    channel->operands[member] = (const char *)(entry + found);
    return found ? entry : NULL;
}

static ALWAYS_INLINE bool take(struct collective *collective, const struct stage *stage,
                               enum pattern pattern, struct edge edge) {
    struct channel *channel = collective->channel;
    const struct outbox_slot *slot = channel_slot(channel, edge.member);
    if (!slot) return false;
    const struct entry *entries = (const struct entry *)slot_data(channel, edge.member, slot),
                       *entry = entries;
    int distance = channel->me - edge.member;
    if (pattern == NEIGHBORS)
        entry = next_for_neighbor(channel, edge.member, entries, slot_total(slot));
    else if (pattern != GATHER)
        entry += (distance < 0 ? distance + channel->size : distance) - 1;
    struct buffer room = block_at(&stage->to, edge.block);
    if (!entry || entry->bytes == BY_MESSAGE)
        stage_receive(collective, stage, room, edge.member);
    else
        take_piece(collective, &room, (const char *)entries + entry->offset, entry->bytes,
                   SLOT_BYTES_MAX);
    return true;
}

static ALWAYS_INLINE enum step move_blocks(struct collective *collective, const struct stage *stage,
                                           enum pattern pattern) {
    struct cursor *at = &collective->at;
    int me = stage->team->me, count = edge_count(collective, stage, pattern, false);
    if (at->phase == PUBLISH) {
        if (!publish(collective, stage, pattern)) return STEP_WATCHING;
        at->phase = COPY;
        for (int index = 0; pattern == NEIGHBORS && index < count; index++) {
            int source = collective->comm->topology->sources[index];
            if (source >= 0) collective->channel->operands[source] = NULL;
        }
        if (pattern == ALLTOALL || (pattern != NEIGHBORS && me == stage->root))
            block_copy(collective, block_at(&stage->to, me), block_at(&stage->from, me));
    }
    for (; at->arrived < count; at->arrived++) {
        struct edge edge = edge_at(collective, stage, pattern, false, at->arrived);
        if (edge.member >= 0 && !take(collective, stage, pattern, edge)) return STEP_WATCHING;
    }
    channel_finish(collective);
    return STEP_DONE;
}

enum step node_gather(struct collective *collective, const struct stage *stage) {
    return move_blocks(collective, stage, GATHER);
}

enum step node_scatter(struct collective *collective, const struct stage *stage) {
    return move_blocks(collective, stage, SCATTER);
}

enum step node_alltoallv(struct collective *collective, const struct stage *stage) {
    return move_blocks(collective, stage, ALLTOALL);
}

enum step node_neighbors(struct collective *collective, const struct stage *stage) {
    return move_blocks(collective, stage, NEIGHBORS);
}
