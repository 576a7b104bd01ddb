/* MPI_Alltoall, MPI_Alltoallv and MPI_Alltoallw. */
#include "coll/passes.h"
#include "coll/plan.h"

/* As a stage's root, which it has no other use for. */
enum { IN_PLACE = -2 };

/* From this many ranks, a reduction that tells all whether their varying blocks are short and many
 * costs little beside a look at each block. */
enum { LEAST_FOR_SURVEY = 64 };
enum { LEAST_FOR_BRUCK = 4 }; /* With fewer, it spares no message. */
enum { LONGEST, PARTNERS, SURVEY_WORDS };

/* In place, with room for a piece of a block: in round r, members whose numbers add up to r swap.
 * A message cannot start in the middle of a datatype, so such pieces land in the workspace. */
static enum step alltoall_swapping(struct collective *collective, const struct stage *stage) {
    enum { SWAP, UNPACK };
    struct cursor *at = &collective->at;
    int size = stage->team->size, me = stage->team->me;
    if (at->round == size) return STEP_DONE;
    count_run(collective, RAN_DIRECT);
    for (int member = 0; !at->round && !at->offset && member < size; member++)
        at->total = max_size(at->total, block_at(&stage->to, member).bytes);
    char *leaving = stage_workspace(collective, min_size(at->total, 2 * (size_t)PASS_BYTES));
    if (!leaving) return STEP_DONE;

    int partner = (at->round + size - me) % size;
    struct buffer block = block_at(&stage->to, partner), piece = buffer_moved(block, at->offset);
    piece.bytes = buffer_share(&block, at->offset, PASS_BYTES);
    bool staged = block.type && at->offset;
    if (staged) piece = buffer_of_bytes(leaving + PASS_BYTES, piece.bytes);
    if (at->phase == UNPACK) {
        buffer_write(&block, at->offset, piece.base, piece.bytes);
    } else if (partner != me) {
        buffer_read(&block, at->offset, leaving, piece.bytes);
        stage_receive(collective, stage, piece, partner);
        stage_send(collective, stage, buffer_of_bytes(leaving, piece.bytes), partner);
    }
    at->phase = staged && at->phase == SWAP ? UNPACK : SWAP;
    if (at->phase == SWAP) at->offset += PASS_BYTES;
    if (at->offset >= block.bytes || partner == me)
        *at = (struct cursor){.round = at->round + 1, .total = at->total};
    return STEP_AGAIN;
}

static enum step alltoall_directly(struct collective *collective, const struct stage *stage) {
    return hand_over(collective, stage,
                     stage->root == IN_PLACE ? alltoall_swapping : exchange_with_all);
}

/* Bruck's takes three times the data in memory. Blocks that vary are each given the room of the
 * longest, and the stage's `detail` has its length and the most that any rank exchanges. */
static enum step alltoall_by_cost(struct collective *collective, const struct stage *stage) {
    const int64_t *survey = stage->to.each ? stage->detail : NULL;
    size_t ranks = (size_t)stage->team->size;
    size_t bytes = collective->at.total =
        survey ? (size_t)survey[LONGEST] : stage->from.first.bytes;
    size_t most = 2 * (size_t)PASS_BYTES / (stage->root == IN_PLACE ? 3 : 1);
    collective->may_fall_short = true;
    bool is_dense = !survey || (size_t)survey[PARTNERS] > ranks / 4;
    if (ranks > 1 && bytes <= most / ranks &&
        !prefers_bandwidth(collective->preference,
                           !is_dense || !bruck_is_cheaper(collective->state, bytes)))
        return hand_over(collective, stage, alltoall_bruck);
    collective->at.total = 0;
    return alltoall_directly(collective, stage);
}

static enum step take_survey(struct collective *collective, const struct stage *stage) {
    int64_t *survey = (int64_t *)stage->detail;
    survey[LONGEST] = survey[PARTNERS] = 0;
    for (int rank = 0; rank < stage->team->size; rank++) {
        size_t bytes = stage->from.each[rank].bytes;
        survey[LONGEST] = (int64_t)max_size((size_t)survey[LONGEST], bytes);
        survey[PARTNERS] += bytes > 0;
    }
    (void)collective;
    return STEP_DONE;
}

static NOINLINE void plan_varying(struct collective *collective, struct blocks from,
                                  struct blocks to, int in_place) {
    const struct coll_state *state = collective->state;
    struct buffer survey = plan_temporary(collective, SURVEY_WORDS * sizeof(int64_t));
    if (collective->error || !plan_check_op(collective, OP(MAX), DATATYPE(INT64_T))) return;
    stage_add(collective, take_survey, &state->all, 0, from, NO_BLOCKS)->detail = survey.base;
    plan_reduce(collective, state, survey, survey, EVERY_MEMBER);
    stage_add(collective, alltoall_by_cost, &state->all, in_place, from, to)->detail = survey.base;
}

static ALWAYS_INLINE void plan_alltoall(struct collective *collective,
                                        const struct coll_blocks *send,
                                        const struct coll_blocks *recv) {
    const struct team *team = &collective->state->all;
    int in_place = send->base == COLL_IN_PLACE ? IN_PLACE : EVERY_MEMBER;
    struct blocks to = blocks_of(collective, recv, team->size);
    struct blocks from = in_place == IN_PLACE ? to : blocks_of(collective, send, team->size);
    if (to.each && !team->remote && !team_shares_memory(team) &&
        !prefers_bandwidth(collective->preference, team->size < LEAST_FOR_SURVEY)) {
        plan_varying(collective, from, to, in_place);
        return;
    }
    struct stage *stage =
        stage_add(collective,
                  to.each || team->remote || team->size < LEAST_FOR_BRUCK ? alltoall_directly
                                                                          : alltoall_by_cost,
                  team, in_place, from, to);
    if (!to.each || in_place != IN_PLACE)
        stage_offer_node(collective, stage, to.each ? node_alltoallv : node_alltoall);
}

int coll_alltoall(const struct coll_blocks *send, const struct coll_blocks *recv, struct comm *comm,
                  struct coll_form form) {
    struct collective_frame frame;
    struct collective *collective =
        collective_begin(&frame, COLL_ALLTOALL,
                         recv->shape == BLOCKS_EQUAL ? settings.coll_alltoall_algorithm
                                                     : settings.coll_alltoallv_algorithm,
                         comm, form);
    if (plan_check_buffers(collective, send->base, recv->base))
        plan_alltoall(collective, send, recv);
    return collective_run(collective);
}

int coll_alltoall_bytes(const void *send, void *recv, size_t bytes_each, struct comm *comm,
                        struct coll_form form) {
    return coll_alltoall(EQUAL_BLOCKS(send, bytes_each, DATATYPE(BYTE)),
                         EQUAL_BLOCKS(recv, bytes_each, DATATYPE(BYTE)), comm, form);
}
