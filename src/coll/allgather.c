/* MPI_Allgather and MPI_Allgatherv. */
#include "coll/hierarchy.h"
#include "coll/passes.h"
#include "coll/plan.h"

/* Packed bytes in the blocks of `count` members from this one up, going round at the end. */
static size_t bytes_from(const struct stage *stage, int first, int count) {
    if (!stage->to.each) return blocks_bytes(&stage->to, count);
    size_t bytes = 0;
    for (int index = 0; index < count; index++)
        bytes += stage->to.each[(first + index) % stage->team->size].bytes;
    return bytes;
}

/* Where the blocks begin if they follow one another as plain bytes, and otherwise NULL. */
static char *run_of(const struct blocks *blocks, int count) {
    if (!blocks->each)
        return !blocks->first.type && blocks->stride == (int64_t)blocks->first.bytes
                   ? blocks->first.base
                   : NULL;
    char *next = blocks->each->base;
    for (const struct buffer *block = blocks->each; block < blocks->each + count; block++) {
        if (block->bytes && (block->type || block->base != next)) return NULL;
        next = buffer_moved(buffer_of_bytes(next, 0), (int64_t)block->bytes).base;
    }
    return blocks->each->base;
}

/* `packed` has the blocks from that of `origin` up. A run that goes round its end is two messages.
 */
static void pass_blocks(struct collective *collective, const struct stage *stage, char *packed,
                        int origin, int first, int count, bool sends, int partner) {
    int size = stage->team->size;
    for (int position = (first + size - origin) % size, run; count; count -= run, position = 0) {
        run = count < size - position ? count : size - position;
        (sends ? stage_send
               : stage_receive)(collective, stage,
                                buffer_of_bytes(packed + bytes_from(stage, origin, position),
                                                bytes_from(stage, origin + position, run)),
                                partner);
    }
}

/* Bruck's: a member has the blocks from its own up, and doubles them in each of log p rounds. They
 * are packed from its own, unless the cursor's `setting` says to leave each in its place. */
enum step allgather_doubling(struct collective *collective, const struct stage *stage) {
    int size = stage->team->size, me = stage->team->me, origin = collective->at.setting ? 0 : me;
    char *in_place = collective->at.setting ? run_of(&stage->to, size) : NULL;
    char *packed = in_place ? in_place : stage_workspace(collective, bytes_from(stage, 0, size));
    if (!packed) return STEP_DONE;
    int held = 1 << collective->at.round++;
    if (held == 1)
        block_copy(collective,
                   buffer_of_bytes(packed + bytes_from(stage, origin, me - origin),
                                   bytes_from(stage, me, 1)),
                   stage->from.first);
    if (held < size) {
        int wanted = held < size - held ? held : size - held, above = (me + held) % size;
        pass_blocks(collective, stage, packed, origin, above, wanted, false, above);
        pass_blocks(collective, stage, packed, origin, me, wanted, true, (me + size - held) % size);
        return STEP_AGAIN;
    }
    for (int index = 0; !in_place && index < size; index++) {
        struct buffer block = block_at(&stage->to, (origin + index) % size);
        buffer_write(&block, 0, packed, block.bytes);
        packed += block.bytes;
    }
    return STEP_DONE;
}

/* p - 1 messages, and no copy whatever the datatypes. */
static enum step allgather_ring(struct collective *collective, const struct stage *stage) {
    int size = stage->team->size, me = stage->team->me, round = collective->at.round++;
    count_run(collective, RAN_RING);
    if (round == 0) block_copy(collective, block_at(&stage->to, me), stage->from.first);
    if (round == size - 1) return STEP_DONE;
    stage_receive(collective, stage, block_at(&stage->to, (me + size - round - 1) % size),
                  (me + size - 1) % size);
    stage_send(collective, stage, block_at(&stage->to, (me + size - round) % size),
               (me + 1) % size);
    return STEP_AGAIN;
}

/* The ring's further messages may cost less than the copy that a datatype would call for, and that
 * copy has to fit in bounded memory. */
static bool ring_is_better(const struct team *team, size_t bytes) {
    return bytes > 6 * (size_t)PASS_BYTES ||
           (team->size - 1 - ceil_log2(team->size)) * team->costs->message <
               (int64_t)bytes * COPY_COST / 4;
}

static enum step allgather_by_messages(struct collective *collective, const struct stage *stage) {
    const struct team *team = stage->team;
    size_t bytes = bytes_from(stage, 0, team->size);
    enum preference preference =
        collective->operation == COLL_ALLGATHER ? collective->preference : PREFER_CHEAPEST;
    if (prefers_bandwidth(preference, ring_is_better(team, bytes)))
        return hand_over(collective, stage, allgather_ring);
    count_run(collective, RAN_BRUCK);
    collective->at.setting =
        ceil_log2(team->size) * team->costs->message < (int64_t)bytes * COPY_COST;
    return hand_over(collective, stage, allgather_doubling);
}

ALWAYS_INLINE void plan_team_allgather(struct collective *collective, const struct team *team,
                                       struct buffer mine, struct blocks all) {
    stage_offer_node(
        collective,
        stage_add(collective, allgather_by_messages, team, EVERY_MEMBER, one_block(mine), all),
        node_allgather);
}

/* Lays blocks of these sizes out one after another, in the order of their places if that is given.
 */
static struct blocks pack_blocks(struct collective *collective, const struct blocks *sizes,
                                 int count, const struct placement *placement, struct buffer room) {
    struct buffer *each = collective_memory(collective, (size_t)count * sizeof *each);
    if (!each) return NO_BLOCKS;
    for (int place = 0; place < count; place++) {
        int rank = placement ? placement_rank(placement, place) : place;
        each[rank] = buffer_of_bytes(room.base, block_at(sizes, rank).bytes);
        room = buffer_moved(room, (int64_t)each[rank].bytes);
    }
    return (struct blocks){.each = each, .count = count};
}

/* For short blocks: one message carries a whole host's. */
static void plan_by_host(struct collective *collective, struct buffer mine, struct blocks all,
                         struct buffer vector) {
    const struct coll_state *state = collective->state;
    const struct placement *placement = &state->placement;
    int hosts = placement->hosts, members = state->host.size;
    struct blocks by_rank = pack_blocks(collective, &all, state->all.size, placement, vector);
    struct buffer *by_host =
        collective_memory(collective, (size_t)(hosts + members) * sizeof *by_host);
    if (!by_rank.each || !by_host) return;
    for (int host = hosts - 1; host >= 0; host--) {
        char *start = by_rank.each[placement_spread(placement, host, 1, 0)].base;
        char *end = host == hosts - 1 ? vector.base + vector.bytes : by_host[host + 1].base;
        by_host[host] = buffer_of_bytes(start, (size_t)(end - start));
    }
    for (int member = 0; member < members; member++)
        by_host[hosts + member] = by_rank.each[team_rank(&state->host, member)];
    plan_team_allgather(collective, state->grid->levels == 1 ? state->grid->teams : &state->host,
                        mine, (struct blocks){.each = by_host + hosts, .count = members});
    struct division whole = vector_of(collective, state, vector.bytes);
    struct lanes lanes = lanes_of(collective, state, whole, 1, EVERY_MEMBER);
    if (lanes.team)
        plan_team_allgather(collective, lanes.team, by_host[state->host_number],
                            (struct blocks){.each = by_host, .count = hosts});
    struct slicing slicing = slicing_of(collective, state, state->grid, whole, 1, EVERY_MEMBER);
    plan_grid_spread(collective, &slicing, vector);
    stage_add(collective, copy_each, &state->all, 0, by_rank, all);
}

static int in_order(int members, int part) {
    (void)members;
    return part;
}

/* Each block goes first to the lane, and the host, that has its part of the vector. */
static void plan_by_lanes(struct collective *collective, struct buffer mine, struct blocks all,
                          struct buffer vector) {
    const struct coll_state *state = collective->state;
    int hosts = state->placement.hosts;
    struct division by_rank = division_by_rank(collective, state, &all);
    struct division whole = vector_of(collective, state, vector.bytes);
    struct slicing slicing =
        slicing_of(collective, state, state->grid, whole, FULL_WIDTH, EVERY_MEMBER);
    if (mine.type || mine.bytes != block_at(&all, state->all.me).bytes) {
        plan_copy(collective, division_own(&by_rank, vector), mine);
        mine = division_own(&by_rank, vector);
    }
    if (hosts == 1) {
        plan_move_blocks(collective, state, INWARD, &by_rank, mine, &slicing.division, vector);
    } else {
        struct lanes lanes = lanes_of(collective, state, whole, FULL_WIDTH, EVERY_MEMBER);
        struct division across =
            division_across_lanes(collective, state, &lanes, hosts, state->host_number, in_order);
        plan_move_blocks(collective, state, INWARD, &by_rank, mine, &across, vector);
        struct buffer *each =
            lanes.team ? collective_memory(collective, (size_t)hosts * sizeof *each) : NULL;
        for (int host = 0; each && host < hosts; host++)
            each[host] = division_slice(&across, vector, lanes.division.own * hosts + host, 1);
        if (each)
            plan_team_allgather(collective, lanes.team, each[state->host_number],
                                (struct blocks){.each = each, .count = hosts});
        plan_redivide(collective, state, &lanes.division, &slicing.division, vector);
    }
    plan_grid_spread(collective, &slicing, vector);
}

/* The lanes take one more message between hosts, and spare each byte one adapter and some copies.
 */
static NOINLINE void plan_by_grid(struct collective *collective, struct buffer mine,
                                  struct blocks all) {
    const struct coll_state *state = collective->state;
    const struct team *team = &state->all;
    size_t bytes = blocks_bytes(&all, team->size);
    char *in_place = run_of(&all, team->size);
    if (prefers_bandwidth(collective->preference, bytes > 6 * (size_t)PASS_BYTES)) {
        stage_add(collective, allgather_ring, team, EVERY_MEMBER, one_block(mine), all);
    } else if (state->placement.hosts > 1 &&
               (int64_t)bytes * (team->costs->byte + 3 * (int64_t)COPY_COST) <
                   team->costs->message) {
        plan_by_host(collective, mine, all, plan_temporary(collective, bytes));
    } else if (in_place) {
        plan_by_lanes(collective, mine, all, buffer_of_bytes(in_place, bytes));
    } else {
        struct buffer vector = plan_temporary(collective, bytes);
        plan_by_lanes(collective, mine, all, vector);
        stage_add(collective, copy_each, team, 0,
                  pack_blocks(collective, &all, team->size, NULL, vector), all);
    }
}

static ALWAYS_INLINE void plan_allgather(struct collective *collective,
                                         const struct coll_blocks *send,
                                         const struct coll_blocks *recv) {
    const struct coll_state *state = collective->state;
    struct blocks all = blocks_of(collective, recv, state->all.size);
    struct buffer mine = send->base == COLL_IN_PLACE
                             ? block_at(&all, state->all.me)
                             : buffer_of(send->base, send->count, send->type);
    if (state->local)
        stage_add(collective, exchange_with_all, &state->all, EVERY_MEMBER, one_block(mine), all);
    else if (state->grid)
        plan_by_grid(collective, mine, all);
    else
        plan_team_allgather(collective, &state->all, mine, all);
}

int coll_allgather(const struct coll_blocks *send, const struct coll_blocks *recv,
                   struct comm *comm, struct coll_form form) {
    struct collective_frame frame;
    struct collective *collective =
        collective_begin(&frame, COLL_ALLGATHER,
                         recv->shape == BLOCKS_EQUAL ? settings.coll_allgather_algorithm
                                                     : settings.coll_allgatherv_algorithm,
                         comm, form);
    if (plan_check_buffers(collective, send->base, recv->base))
        plan_allgather(collective, send, recv);
    return collective_run(collective);
}

int coll_allgather_bytes(const void *mine, void *all, size_t bytes_each, struct comm *comm,
                         struct coll_form form) {
    return coll_allgather(ONE_BLOCK(mine, bytes_each, DATATYPE(BYTE)),
                          EQUAL_BLOCKS(all, bytes_each, DATATYPE(BYTE)), comm, form);
}
