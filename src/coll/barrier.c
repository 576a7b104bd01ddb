/* MPI_Barrier. */
#include "coll/hierarchy.h"
#include "coll/plan.h"

/* After round r, a member has heard, at first or second hand, from the 2^(r+1) - 1 below it. */
static enum step barrier_dissemination(struct collective *collective, const struct stage *stage) {
    int size = stage->team->size, me = stage->team->me;
    int distance = 1 << collective->at.round++;
    if (distance >= size) return STEP_DONE;
    count_run(collective, RAN_DOUBLING);
    stage_receive(collective, stage, stage->to.first, (me + size - distance) % size);
    stage_send(collective, stage, stage->from.first, (me + distance) % size);
    return STEP_AGAIN;
}

/* In shared memory, a barrier is a reduction of nothing. */
static void plan_team_barrier(struct collective *collective, const struct team *team) {
    stage_offer_node(
        collective,
        stage_add(collective, barrier_dissemination, team, EVERY_MEMBER, NO_BLOCKS, NO_BLOCKS),
        node_reduce_whole);
}

/* Member 0 hears from its host level by level. The highest team lets its own members go. */
static NOINLINE void plan_by_grid(struct collective *collective, const struct coll_state *state) {
    const struct grid *grid = state->grid;
    int level = 0, top = grid->levels - (state->placement.hosts == 1);
    for (; level < top; level++) {
        const struct team *team = &grid->teams[level];
        stage_offer_node(
            collective, stage_add(collective, barrier_dissemination, team, 0, NO_BLOCKS, NO_BLOCKS),
            node_reduce_whole);
        if (team->me) break;
    }
    const struct team *highest =
        level < top ? NULL
        : top < grid->levels
            ? &grid->teams[top]
            : lanes_of(collective, state, vector_of(collective, state, 0), 1, EVERY_MEMBER).team;
    if (highest) plan_team_barrier(collective, highest);
    for (level -= level == top; level >= 0; level--)
        plan_team_bcast(collective, &grid->teams[level], NO_BLOCKS.first, 0);
}

static void plan_barrier(struct collective *collective, const struct coll_state *state) {
    if (state->grid)
        plan_by_grid(collective, state);
    else
        plan_team_barrier(collective, &state->all);
}

int coll_barrier(struct comm *comm, struct coll_form form) {
    struct collective_frame frame;
    struct collective *collective =
        collective_begin(&frame, COLL_BARRIER, PREFER_CHEAPEST, comm, form);
    const struct coll_state *state = collective->state;
    if (state) plan_barrier(collective, state->local ? state->local : state);
    if (state && state->local) {
        if (comm->rank == 0)
            stage_add(collective, swap_with_root, &state->all, 0, NO_BLOCKS, NO_BLOCKS);
        plan_bcast(collective, state->local, NO_BLOCKS.first, 0);
    }
    return collective_run(collective);
}
