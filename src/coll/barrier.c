/* MPI_Barrier. */
#include "coll/plan.h"

/* After round r, a member has heard, at first or second hand, from the 2^(r+1) - 1 below it. */
static enum step barrier_dissemination(struct collective *collective, const struct stage *stage) {
    int size = stage->team->size, me = stage->team->me;
    int distance = 1 << collective->at.round++;
    if (distance >= size) return STEP_DONE;
    stage_receive(collective, stage, stage->to.first, (me + size - distance) % size);
    stage_send(collective, stage, stage->from.first, (me + distance) % size);
    return STEP_AGAIN;
}

/* In shared memory, a barrier is a reduction of nothing. */
static void plan_team_barrier(struct collective *collective, const struct team *team) {
    stage_offer_node(
        stage_add(collective, barrier_dissemination, team, EVERY_MEMBER, NO_BLOCKS, NO_BLOCKS),
        node_reduce_whole);
}

static void plan_barrier(struct collective *collective, const struct coll_state *state) {
    if (!state->layered) {
        plan_team_barrier(collective, &state->all);
        return;
    }
    plan_team_barrier(collective, &state->host);
    if (state->host.me == 0) plan_team_barrier(collective, &state->leaders);
    plan_team_bcast(collective, &state->host, NO_BLOCKS.first, 0);
}

int coll_barrier(struct comm *comm, struct coll_form form) {
    struct collective_frame frame;
    struct collective *collective = collective_begin(&frame, COLL_BARRIER, comm, form);
    const struct coll_state *state = collective->state;
    if (state) plan_barrier(collective, state->local ? state->local : state);
    if (state && state->local) {
        if (comm->rank == 0)
            stage_add(collective, swap_with_root, &state->all, 0, NO_BLOCKS, NO_BLOCKS);
        plan_bcast(collective, state->local, NO_BLOCKS.first, 0);
    }
    return collective_run(collective);
}
