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

static void plan_hop(struct collective *collective, enum direction direction, struct hop hop) {
    if (!hop.team) return;
    bool is_root = hop.root == (hop.team->remote ? SL_ROOT : hop.team->me);
    if (direction == INWARD)
        stage_add(collective, is_root ? receive_from_all : send_to_root, hop.team, hop.root,
                  one_block(hop.mine), hop.blocks);
    else
        stage_add(collective, is_root ? send_to_all : receive_from_root, hop.team, hop.root,
                  hop.blocks, one_block(hop.mine));
}

/* The root exchanges one message with each host. */
static void plan_by_host(struct collective *collective, enum direction direction,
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

/* A call's arguments. `counts` and `displacements` are set, on the root, if the blocks vary. */
struct rooted_call {
    enum direction direction;
    bool varying;
    const void *own, *whole;
    int64_t own_count, count;
    struct datatype *own_type, *type;
    const int64_t *counts, *displacements;
};

static void plan_call(struct collective *collective, const struct rooted_call *call, int root) {
    const struct coll_state *state = collective->state;
    struct hop hop = {.team = &state->all, .root = root};
    if (plan_is_root(collective, root))
        hop.blocks = call->varying ? blocks_of_counts(collective, state->all.size, call->whole,
                                                      call->counts, call->displacements, call->type)
                                   : blocks_of(call->whole, call->count, call->type);
    if (root != SL_ROOT)
        hop.mine = call->own == COLL_IN_PLACE
                       ? block_at(&hop.blocks, root)
                       : buffer_of(call->own, call->own_count, call->own_type);
    /* Only the root knows varying counts, so those blocks go directly. */
    if (state->layered && !call->varying &&
        coll_prefers(GATHER_BY_HOST, state->all.size, hop.mine.bytes))
        plan_by_host(collective, call->direction, state, hop);
    else
        plan_hop(collective, call->direction, hop);
}

static int run_call(const struct rooted_call *call, int root, struct comm *comm,
                    struct coll_form form) {
    struct collective_frame frame;
    struct collective *collective = collective_begin(
        &frame, call->direction == INWARD ? COLL_GATHER : COLL_SCATTER, comm, form);
    if (plan_check_rooted(collective, call->own, call->whole, root))
        plan_call(collective, call, root);
    return collective_run(collective);
}

int coll_gather(const void *send, int64_t send_count, struct datatype *send_type, void *recv,
                int64_t recv_count, struct datatype *recv_type, int root, struct comm *comm,
                struct coll_form form) {
    struct rooted_call call = {.direction = INWARD,
                               .own = send,
                               .own_count = send_count,
                               .own_type = send_type,
                               .whole = recv,
                               .count = recv_count,
                               .type = recv_type};
    return run_call(&call, root, comm, form);
}

int coll_gatherv(const void *send, int64_t send_count, struct datatype *send_type, void *recv,
                 const int64_t *recv_counts, const int64_t *recv_displacements,
                 struct datatype *recv_type, int root, struct comm *comm, struct coll_form form) {
    struct rooted_call call = {.direction = INWARD,
                               .varying = true,
                               .own = send,
                               .own_count = send_count,
                               .own_type = send_type,
                               .whole = recv,
                               .counts = recv_counts,
                               .displacements = recv_displacements,
                               .type = recv_type};
    return run_call(&call, root, comm, form);
}

int coll_scatter(const void *send, int64_t send_count, struct datatype *send_type, void *recv,
                 int64_t recv_count, struct datatype *recv_type, int root, struct comm *comm,
                 struct coll_form form) {
    struct rooted_call call = {.direction = OUTWARD,
                               .own = recv,
                               .own_count = recv_count,
                               .own_type = recv_type,
                               .whole = send,
                               .count = send_count,
                               .type = send_type};
    return run_call(&call, root, comm, form);
}

int coll_scatterv(const void *send, const int64_t *send_counts, const int64_t *send_displacements,
                  struct datatype *send_type, void *recv, int64_t recv_count,
                  struct datatype *recv_type, int root, struct comm *comm, struct coll_form form) {
    struct rooted_call call = {.direction = OUTWARD,
                               .varying = true,
                               .own = recv,
                               .own_count = recv_count,
                               .own_type = recv_type,
                               .whole = send,
                               .counts = send_counts,
                               .displacements = send_displacements,
                               .type = send_type};
    return run_call(&call, root, comm, form);
}
