/* MPI_Reduce_scatter and MPI_Reduce_scatter_block. */
#include "coll/butterfly.h"
#include "coll/hierarchy.h"
#include "coll/passes.h"
#include "coll/plan.h"

/* Each rank collects its own part of every vector, and combines them. That takes as much memory as
 * a vector when the parts are even. */
static enum step exchange_and_fold(struct collective *collective, const struct stage *stage) {
    int size = stage->team->size;
    size_t bytes = stage->to.first.bytes,
           table = round_up((size_t)size * sizeof(char *), CACHE_LINE);
    char *workspace = stage_workspace(collective, table + (size_t)size * bytes);
    if (!workspace) return STEP_DONE;
    struct stage exchange = {
        .team = stage->team, .from = stage->from, .to = blocks_of_bytes(workspace + table, bytes)};
    if (collective->at.round < size) {
        exchange_with_all(collective, &exchange);
        return STEP_AGAIN;
    }
    const char **operands = (const char **)workspace;
    for (int member = 0; member < size; member++)
        operands[member] = block_at(&exchange.to, member).base;
    fold(collective, operands, size, stage->to.first.base, bytes);
    return STEP_DONE;
}

ALWAYS_INLINE void plan_team_reduce_scatter(struct collective *collective, const struct team *team,
                                            struct blocks parts, struct buffer result) {
    struct stage *stage =
        stage_add(collective, exchange_and_fold, team, EVERY_MEMBER, parts, one_block(result));
    if (CACHE_LINE % collective->reducer.unit == 0)
        stage_offer_node(collective, stage, parts.each ? node_reduce_parts : node_reduce_scatter);
}

/* How a vector is shared out: by `counts`, or if that is NULL, `count` elements to each rank. */
struct shares {
    const int64_t *counts;
    int64_t count;
    struct datatype *type;
};

static int64_t count_for(const struct shares *shares, int rank) {
    return shares->counts ? shares->counts[rank] : shares->count;
}

static ALWAYS_INLINE struct blocks divide(struct collective *collective, struct buffer packed,
                                          const struct shares *shares) {
    int size = collective->comm->size;
    size_t element = (size_t)shares->type->size;
    if (!shares->counts) return blocks_of_bytes(packed.base, (size_t)shares->count * element);
    struct buffer *each = collective_memory(collective, (size_t)size * sizeof *each);
    if (!each) return NO_BLOCKS;
    for (int rank = 0; rank < size; rank++) {
        each[rank] = buffer_of_bytes(packed.base, (size_t)shares->counts[rank] * element);
        packed = buffer_moved(packed, (int64_t)each[rank].bytes);
    }
    return (struct blocks){.each = each, .count = size};
}

static ALWAYS_INLINE void plan_direct(struct collective *collective, struct blocks parts,
                                      struct buffer room) {
    struct buffer result = plan_packed_room(collective, room);
    for (int rank = 0; rank < parts.count; rank++)
        parts.first.bytes = max_size(parts.first.bytes, parts.each[rank].bytes);
    /* In place, a result would be written over an operand that begins just after it. */
    size_t lead = (uintptr_t)block_at(&parts, collective->comm->rank).base - (uintptr_t)result.base;
    if (UNLIKELY(lead && lead < result.bytes)) result = plan_temporary(collective, result.bytes);
    plan_team_reduce_scatter(collective, &collective->state->all, parts, result);
    if (UNLIKELY(result.base != room.base || room.type)) plan_copy(collective, room, result);
}

/* Halving leaves the result in even parts, among the lanes if there are any, and one more message
 * takes each to its rank. */
static void plan_halving(struct collective *collective, struct buffer mine, struct buffer vector,
                         const struct blocks *parts, struct buffer room) {
    struct coll_state *state = collective->state;
    struct division whole = vector_of(collective, state, mine.bytes);
    struct division by_rank = division_by_rank(collective, state, parts);
    struct lanes lanes = lanes_of(collective, state, whole, FULL_WIDTH, EVERY_MEMBER);
    struct division held;
    if (state->grid) {
        struct slicing slicing =
            slicing_of(collective, state, state->fold_grid, whole, FULL_WIDTH, EVERY_MEMBER);
        plan_grid_reduce(collective, &slicing, mine, vector);
        held = slicing.division;
        mine = vector;
    }
    int hosts = state->placement.hosts;
    if (!state->grid || hosts > 1) {
        if (state->grid) plan_redivide(collective, state, &held, &lanes.division, vector);
        if (lanes.team)
            stage_add(collective, reduce_into_parts, lanes.team, EVERY_MEMBER,
                      one_block(division_own(&lanes.division, mine)),
                      one_block(division_own(&lanes.division, vector)));
        held = division_across_lanes(collective, state, &lanes, vranks_of(hosts).count,
                                     lanes.team ? butterfly_part_of(hosts, lanes.team->me) : -1,
                                     butterfly_holder);
    }
    struct buffer result = plan_packed_room(collective, room);
    plan_move_blocks(collective, state, OUTWARD, &by_rank, result, &held, vector);
    plan_unpack(collective, room, result);
}

static NOINLINE void plan_indirect(struct collective *collective, struct buffer mine,
                                   const struct shares *shares, struct buffer room) {
    const struct coll_state *state = collective->state;
    int rank = collective->comm->rank;
    bool is_rooted = state->local || (state->grid && !reduces_by_grid(collective, state));
    struct buffer result = plan_temporary(collective, is_rooted && rank ? 0 : mine.bytes);
    struct blocks parts = is_rooted && rank ? NO_BLOCKS : divide(collective, result, shares);
    if (state->local) {
        plan_remote_reduce(collective, mine, result);
        plan_scatter(collective, state->local, parts, room, 0);
    } else if (is_rooted) {
        plan_reduce(collective, state, mine, result, 0);
        plan_scatter(collective, state, parts, room, 0);
    } else if (team_shares_memory(&state->all)) {
        plan_reduce(collective, state, mine, result, EVERY_MEMBER);
        plan_copy(collective, room, block_at(&parts, rank));
    } else {
        plan_halving(collective, mine, result, &parts, room);
    }
}

/* Halving takes log p messages and up to four more, and half as many bytes again if there are
 * pairs. */
static bool goes_directly(const struct collective *collective, size_t bytes) {
    const struct team *team = &collective->state->all;
    if (team_shares_memory(team)) return true;
    int rounds = floor_log2(team->size);
    bool has_pairs = team->size > 1 << rounds;
    int64_t spared = has_pairs ? (int64_t)bytes / 2 * (team->costs->byte + COMBINE_COST) : 0;
    return prefers_bandwidth(collective->preference,
                             (team->size - rounds - (has_pairs ? 5 : 2)) * team->costs->message <=
                                 spared);
}

/* The same range of every rank's part. In place, a result never reaches data that is yet to go. */
static void plan_direct_pass(struct collective *collective, const struct passes *passes) {
    int size = collective->comm->size, me = collective->comm->rank;
    const struct buffer *data = &passes->data;
    struct buffer *each = collective_memory(collective, (size_t)size * sizeof *each);
    char *packed = collective_memory(collective, data->type ? (size_t)size * passes->bytes : 0);
    if (!each || !packed) return;
    for (int rank = 0; rank < size; rank++) {
        size_t end = passes->starts[rank + 1];
        size_t start = min_size(passes->starts[rank] + passes->offset, end);
        each[rank] =
            buffer_of_bytes(data->type ? packed + (size_t)rank * passes->bytes : data->base + start,
                            min_size(passes->bytes, end - start));
        if (data->type) buffer_read(data, start, each[rank].base, each[rank].bytes);
    }
    struct blocks even = {.first = each[0],
                          .stride = (int64_t)(data->type ? passes->bytes : passes->starts[1])};
    plan_direct(collective, passes->varying ? (struct blocks){.each = each, .count = size} : even,
                pass_room(collective, passes->offset, each[me].bytes));
}

/* One range of the vector, for the ranks whose parts it meets. */
static void plan_indirect_pass(struct collective *collective, const struct passes *passes) {
    int size = collective->comm->size, me = collective->comm->rank;
    size_t start = passes->offset, end = start + passes->bytes;
    const size_t *starts = passes->starts;
    int64_t *counts = collective_memory(collective, (size_t)size * sizeof *counts);
    if (!counts) return;
    for (int rank = 0; rank < size; rank++) {
        size_t first = max_size(starts[rank], start), last = min_size(starts[rank + 1], end);
        counts[rank] = (int64_t)(max_size(first, last) - first);
    }
    plan_indirect(
        collective, pass_data(collective, start, passes->bytes),
        &(struct shares){.counts = counts, .type = DATATYPE(BYTE)},
        pass_room(collective, max_size(starts[me], start) - starts[me], (size_t)counts[me]));
}

/* `largest` is the bytes in the largest part if the way is direct, and otherwise 0. */
static NOINLINE void plan_long(struct collective *collective, struct buffer all,
                               const struct shares *shares, struct buffer room, size_t largest) {
    enum { LEAST_MESSAGE = 32 << 10 };
    size_t size = (size_t)collective->comm->size;
    size_t *starts = collective_memory(collective, (size + 1) * sizeof *starts);
    if (!starts) return;
    starts[0] = 0;
    for (size_t rank = 0; rank < size; rank++)
        starts[rank + 1] =
            starts[rank] + (size_t)(count_for(shares, (int)rank) * shares->type->size);
    plan_passes(
        collective,
        &(struct passes){.plan = largest ? plan_direct_pass : plan_indirect_pass,
                         .data = all,
                         .room = room,
                         .total = largest ? largest : all.bytes,
                         .step = largest ? max_size(PASS_BYTES / size, LEAST_MESSAGE) : PASS_BYTES,
                         .starts = starts,
                         .varying = shares->counts});
}

static void plan_reduce_scatter(struct collective *collective, const void *send, void *recv,
                                struct shares *shares) {
    const struct coll_state *state = collective->state;
    int size = collective->comm->size, rank = collective->comm->rank;
    int64_t total = 0, largest = 0;
    for (int index = 0; index < size; index++) {
        int64_t count = count_for(shares, index);
        total += count;
        if (count > largest) largest = count;
    }
    /* Programs often give MPI_Reduce_scatter equal counts. */
    if (largest * size == total) *shares = (struct shares){.count = largest, .type = shares->type};
    struct buffer room = buffer_of(recv, count_for(shares, rank), shares->type);
    struct buffer all = buffer_of(send == COLL_IN_PLACE ? recv : send, total, shares->type);
    if (!plan_check_room(collective, send == COLL_IN_PLACE ? all : room)) return;

    /* The direct way is flat, so on several hosts it would not give MPI_Reduce's bits. */
    bool is_direct = !state->local && !state->grid && largest * size <= 2 * (total + size) &&
                     goes_directly(collective, all.bytes);
    if (needs_passes(total, shares->type))
        plan_long(collective, all, shares, room,
                  is_direct ? (size_t)(largest * shares->type->size) : 0);
    else if (is_direct)
        plan_direct(collective, divide(collective, plan_packed(collective, all), shares), room);
    else
        plan_indirect(collective, plan_packed(collective, all), shares, room);
}

int coll_reduce_scatter(const void *send, void *recv, const int64_t *counts, int64_t count,
                        struct datatype *type, struct op *op, struct comm *comm,
                        struct coll_form form) {
    struct collective_frame frame;
    struct collective *collective =
        collective_begin(&frame, COLL_REDUCE_SCATTER,
                         counts ? settings.coll_reduce_scatter_algorithm
                                : settings.coll_reduce_scatter_block_algorithm,
                         comm, form);
    if (plan_check_buffers(collective, send, recv) && plan_check_op(collective, op, type))
        plan_reduce_scatter(collective, send, recv, &(struct shares){counts, count, type});
    return collective_run(collective);
}
