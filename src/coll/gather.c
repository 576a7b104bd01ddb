/* MPI_Gather and MPI_Scatter, which mirror each other, and their forms with varying counts. */
#include "coll/plan.h"
#include "coll/select.h"

enum direction { INWARD, OUTWARD };

/* One hop between a root, which has `blocks`, and its team, where each member has `mine`. */
struct hop {
    const struct team *team; /* NULL if this rank has no part in it. */
    int root;
    struct blocks blocks;
    struct buffer mine;
};

static ALWAYS_INLINE void plan_hop(struct collective *collective, enum direction direction,
                                   struct hop hop) {
    if (!hop.team) return;
    bool is_root = hop.root == (hop.team->remote ? SL_ROOT : hop.team->me);
    if (direction == INWARD)
        stage_offer_node(stage_add(collective, is_root ? receive_from_all : send_to_root, hop.team,
                                   hop.root, one_block(hop.mine), hop.blocks),
                         node_gather);
    else
        stage_offer_node(stage_add(collective, is_root ? send_to_all : receive_from_root, hop.team,
                                   hop.root, hop.blocks, one_block(hop.mine)),
                         node_scatter);
}

/* The root exchanges one message with each host. */
static NOINLINE void plan_by_host(struct collective *collective, enum direction direction,
                                  const struct coll_state *state, struct hop whole) {
    struct layers layers = layers_around(collective, state, whole.root);
    struct hop near = {.team = &state->host, .root = layers.leader, .mine = whole.mine};
    struct hop far = {.team = layers.leaders, .root = layers.root_host};
    struct host_packing packing = {0};
    bool is_root = whole.root == state->all.me;
    if (is_root) {
        packing = plan_host_packing(collective, state, &whole.blocks);
        near.blocks = packing.this_host;
        far.blocks = packing.by_host;
        far.mine = block_at(&packing.by_host, layers.root_host);
    } else if (layers.leaders) {
        far.mine = plan_temporary(collective, whole.mine.bytes * (size_t)state->host.size);
        near.blocks = blocks_of_bytes(far.mine.base, whole.mine.bytes);
    }
    if (direction == INWARD) {
        plan_hop(collective, INWARD, near);
        plan_hop(collective, INWARD, far);
        if (is_root)
            stage_add(collective, copy_each, &state->all, 0, packing.by_rank, whole.blocks);
        return;
    }
    /* In place, the root's own block must not be written, even with the same bytes. */
    if (is_root && is_same_block(whole.mine, block_at(&whole.blocks, whole.root)))
        near.mine = block_at(&packing.by_rank, whole.root);
    if (is_root) stage_add(collective, copy_each, &state->all, 0, whole.blocks, packing.by_rank);
    plan_hop(collective, OUTWARD, far);
    plan_hop(collective, OUTWARD, near);
}

void plan_scatter(struct collective *collective, const struct coll_state *state,
                  struct blocks blocks, struct buffer mine, int root) {
    plan_hop(collective, OUTWARD, (struct hop){&state->all, root, blocks, mine});
}

/* `whole` is the root's buffer, and `own` each contributor's. */
static ALWAYS_INLINE int run(enum direction direction, const struct coll_blocks *own,
                             const struct coll_blocks *whole, int root, struct comm *comm,
                             struct coll_form form) {
    struct collective_frame frame;
    struct collective *collective =
        collective_begin(&frame, direction == INWARD ? COLL_GATHER : COLL_SCATTER, comm, form);
    if (!plan_check_rooted(collective, own->base, whole->base, root))
        return collective_run(collective);
    const struct coll_state *state = collective->state;
    struct hop hop = {.team = &state->all, .root = root};
    if (plan_is_root(collective, root)) hop.blocks = blocks_of(collective, whole, state->all.size);
    if (root != SL_ROOT)
        hop.mine = own->base == COLL_IN_PLACE ? block_at(&hop.blocks, root)
                                              : buffer_of(own->base, own->count, own->type);
    /* Only the root knows varying counts, so those blocks go directly. */
    if (state->layered && whole->shape == BLOCKS_EQUAL &&
        coll_prefers(GATHER_BY_HOST, state->all.size, hop.mine.bytes))
        plan_by_host(collective, direction, state, hop);
    else
        plan_hop(collective, direction, hop);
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
