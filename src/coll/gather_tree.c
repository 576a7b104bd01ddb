/* Gather and scatter along a binomial tree, in log p messages. It halves the range of places,
 * between hosts while it can, and the first place of each half that lacks the root heads that half.
 *
 * Only the root need know the counts. A message has a record for each place of a subtree: a length,
 * and then the block if that is short. Longer blocks go straight between their rank and the root.
 */
#include "coll/passes.h"
#include "coll/plan.h"

enum { DEPTH_MAX = 64, GOES_DIRECTLY = -1 };

struct subtree {
    int start, end;
};

struct branch {
    const struct placement *placement;
    size_t longest; /* Of a block in a record. */
    int parent;     /* A place, or -1. */
    struct subtree span;
    int count;
    struct subtree children[DEPTH_MAX]; /* The largest first. */
};

static int middle_of(const struct placement *placement, struct subtree span) {
    int first = placement_host(placement, placement_rank(placement, span.start));
    int last = placement_host(placement, placement_rank(placement, span.end - 1));
    return first == last ? (span.start + span.end + 1) / 2
                         : placement_start(placement, (first + last) / 2 + 1);
}

static void find_branch(const struct stage *stage, struct branch *branch) {
    const struct placement *placement = branch->placement = stage->detail;
    int me = placement_place(placement, stage->team->me);
    int head = placement_place(placement, stage->root);
    struct subtree span = branch->span = (struct subtree){0, placement->ranks};
    branch->longest = min_size(bytes_per_message(stage->team->costs),
                               2 * (size_t)PASS_BYTES / (size_t)placement->ranks);
    branch->parent = -1;
    for (branch->count = 0; span.end - span.start > 1;) {
        int middle = middle_of(placement, span);
        struct subtree low = {span.start, middle}, high = {middle, span.end};
        if (head == me) branch->children[branch->count++] = me < middle ? high : low;
        span = me < middle ? low : high;
        if ((head < middle) == (me < middle)) continue;
        branch->parent = head;
        branch->span = span;
        head = span.start;
    }
}

static size_t room_for(const struct branch *branch, struct subtree span) {
    return (size_t)(span.end - span.start) * (sizeof(int) + branch->longest);
}

static int rank_at(const struct branch *branch, int place) {
    return placement_rank(branch->placement, place);
}

/* These return where the next record is. */

static char *put_record(const struct branch *branch, char *record, struct buffer block) {
    int length = block.bytes <= branch->longest ? (int)block.bytes : GOES_DIRECTLY;
    memcpy(record, &length, sizeof length);
    if (length > 0) buffer_read(&block, 0, record + sizeof length, block.bytes);
    return record + sizeof length + (length > 0 ? block.bytes : 0);
}

static char *skip_records(char *record, int count) {
    for (int length; count--; record += sizeof length + (size_t)(length > 0 ? length : 0))
        memcpy(&length, record, sizeof length);
    return record;
}

static char *take_record(struct collective *collective, const struct stage *stage, char *record,
                         struct buffer room, int sender) {
    int length;
    memcpy(&length, record, sizeof length);
    if (length == GOES_DIRECTLY)
        stage_receive(collective, stage, room, sender);
    else
        block_copy(collective, room, buffer_of_bytes(record + sizeof length, (size_t)length));
    return skip_records(record, 1);
}

/* Children come in turn, the smallest first. The root unpacks each while the next is on its way. */
enum step gather_tree(struct collective *collective, const struct stage *stage) {
    struct cursor *at = &collective->at;
    struct branch branch;
    find_branch(stage, &branch);
    char *records = stage_workspace(collective, room_for(&branch, branch.span));
    if (!records || collective->broken) return STEP_DONE;
    count_run(collective, RAN_TREE);
    int next = branch.count - 1 - at->round, me = stage->team->me;
    bool is_root = branch.parent < 0;
    struct subtree last = at->round++ ? branch.children[next + 1] : (struct subtree){0, 0};
    char *record = records + at->offset, *end = skip_records(record, last.end - last.start);
    if (!last.end && !is_root) end = put_record(&branch, end, stage->from.first);
    at->offset = (size_t)(end - records);
    if (next >= 0)
        stage_receive(collective, stage,
                      buffer_of_bytes(end, room_for(&branch, branch.children[next])),
                      rank_at(&branch, branch.children[next].start));
    for (int place = last.start; is_root && place < last.end; place++)
        record =
            take_record(collective, stage, record, block_at(&stage->to, rank_at(&branch, place)),
                        rank_at(&branch, place));
    if (next >= 0) return STEP_AGAIN;
    if (is_root) {
        block_copy(collective, block_at(&stage->to, me), stage->from.first);
        return STEP_DONE;
    }
    stage_send(collective, stage, buffer_of_bytes(records, at->offset),
               rank_at(&branch, branch.parent));
    return stage->from.first.bytes > branch.longest ? send_to_root(collective, stage) : STEP_DONE;
}

static void scatter_from_root(struct collective *collective, const struct stage *stage,
                              const struct branch *branch, char *end) {
    for (const struct subtree *child = branch->children; child < branch->children + branch->count;
         child++) {
        char *start = end;
        for (int place = child->start; place < child->end; place++)
            end = put_record(branch, end, block_at(&stage->from, rank_at(branch, place)));
        stage_send(collective, stage, buffer_of_bytes(start, (size_t)(end - start)),
                   rank_at(branch, child->start));
    }
    for (int rank = 0; rank < stage->team->size; rank++) {
        struct buffer block = block_at(&stage->from, rank);
        if (rank == stage->root)
            block_copy(collective, stage->to.first, block);
        else if (block.bytes > branch->longest)
            stage_send(collective, stage, block, rank);
    }
}

enum step scatter_tree(struct collective *collective, const struct stage *stage) {
    struct branch branch;
    find_branch(stage, &branch);
    struct buffer room = {.bytes = room_for(&branch, branch.span)};
    room.base = stage_workspace(collective, room.bytes);
    if (!room.base || collective->broken) return STEP_DONE;
    count_run(collective, RAN_TREE);
    collective->may_fall_short = true;
    if (branch.parent < 0) {
        scatter_from_root(collective, stage, &branch, room.base);
        return STEP_DONE;
    }
    if (!collective->at.phase++) {
        stage_receive(collective, stage, room, rank_at(&branch, branch.parent));
        return STEP_AGAIN;
    }
    for (const struct subtree *child = branch.children; child < branch.children + branch.count;
         child++) {
        char *start = skip_records(room.base, child->start - branch.span.start);
        size_t bytes = (size_t)(skip_records(start, child->end - child->start) - start);
        stage_send(collective, stage, buffer_of_bytes(start, bytes),
                   rank_at(&branch, child->start));
    }
    take_record(collective, stage, room.base, stage->to.first, stage->root);
    return STEP_DONE;
}
