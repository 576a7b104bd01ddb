/* MPI_Gather and MPI_Scatter, which mirror each other, and their forms with varying counts. */
#include "coll/plan.h"

static ALWAYS_INLINE struct stage *plan_direct(struct collective *collective,
                                               enum direction direction, const struct team *team,
                                               struct blocks blocks, struct buffer mine, int root) {
    bool is_root = root == (team->remote ? SL_ROOT : team->me);
    struct stage *stage = direction == INWARD
                              ? stage_add(collective, is_root ? receive_from_all : send_to_root,
                                          team, root, one_block(mine), blocks)
                              : stage_add(collective, is_root ? send_to_all : receive_from_root,
                                          team, root, blocks, one_block(mine));
    stage_offer_node(collective, stage, direction == INWARD ? node_gather : node_scatter);
    return stage;
}

void plan_team_rooted(struct collective *collective, enum direction direction,
                      const struct team *team, struct blocks blocks, struct buffer mine, int root) {
    struct stage *stage = plan_direct(collective, direction, team, blocks, mine, root);
    if (direction == OUTWARD) stage_offer_node(collective, stage, node_deal);
}

static ALWAYS_INLINE void plan(struct collective *collective, enum direction direction,
                               const struct coll_state *state, struct blocks blocks,
                               struct buffer mine, int root) {
    const struct team *team = &state->all;
    struct stage *stage = plan_direct(collective, direction, team, blocks, mine, root);
    if (team_shares_memory(team) || team->remote ||
        prefers_bandwidth(collective->preference, team->size <= ceil_log2(team->size) + 2))
        return;
    stage->by_messages = direction == INWARD ? gather_tree : scatter_tree;
    stage->detail = &state->placement;
}

void plan_scatter(struct collective *collective, const struct coll_state *state,
                  struct blocks blocks, struct buffer mine, int root) {
    plan(collective, OUTWARD, state, blocks, mine, root);
}

/* `whole` is the root's buffer, and `own` each contributor's. */
static ALWAYS_INLINE int run(enum direction direction, const struct coll_blocks *own,
                             const struct coll_blocks *whole, int root, struct comm *comm,
                             struct coll_form form) {
    struct collective_frame frame;
    struct collective *collective = collective_begin(
        &frame, direction == INWARD ? COLL_GATHER : COLL_SCATTER,
        direction == INWARD ? settings.coll_gather_algorithm : settings.coll_scatter_algorithm,
        comm, form);
    if (!plan_check_rooted(collective, own->base, whole->base, root))
        return collective_run(collective);
    const struct coll_state *state = collective->state;
    struct blocks blocks = NO_BLOCKS;
    struct buffer mine = {0};
    if (plan_is_root(collective, root)) blocks = blocks_of(collective, whole, state->all.size);
    if (root != SL_ROOT)
        mine = own->base == COLL_IN_PLACE ? block_at(&blocks, root)
                                          : buffer_of(own->base, own->count, own->type);
    plan(collective, direction, state, blocks, mine, root);
    return collective_run(collective);
}

int coll_gather(const struct coll_blocks *send, const struct coll_blocks *recv, int root,
                struct comm *comm, struct coll_form form) {
    return run(INWARD, send, recv, root, comm, form);
}

int coll_scatter(const struct coll_blocks *send, const struct coll_blocks *recv, int root,
                 struct comm *comm, struct coll_form form) {
    return run(OUTWARD, recv, send, root, comm, form);
}
