/* MPI_Reduce and MPI_Allreduce. */
#include "coll/node/channel.h"
#include "coll/passes.h"
#include "coll/plan.h"
#include "coll/select.h"

static ALWAYS_INLINE void plan_team_reduce(struct collective *collective, const struct team *team,
                                           struct buffer mine, struct buffer result, int root) {
    algorithm *way =
        coll_prefers(REDUCE_HALVING, team->size, mine.bytes) ? reduce_halving : reduce_doubling;
    struct stage *stage =
        stage_add(collective, way, team, root, one_block(mine), one_block(result));
    if (!team->shares_memory || collective->reducer.unit > NODE_UNIT_MAX) return;
    struct alternative slices = root != EVERY_MEMBER           ? NODE_REDUCE_SLICES
                                : collective->channel->crowded ? CROWDED_ALLREDUCE_SLICES
                                                               : NODE_ALLREDUCE_SLICES;
    stage->on_node =
        coll_prefers(slices, team->size, mine.bytes) ? node_reduce_slices : node_reduce_whole;
}

static NOINLINE void plan_by_host(struct collective *collective, const struct coll_state *state,
                                  struct buffer mine, struct buffer result, int root) {
    bool for_all = root == EVERY_MEMBER;
    struct layers layers = layers_around(collective, state, for_all ? 0 : root);
    if (layers.leaders && !for_all && root != state->all.me)
        result = plan_temporary(collective, mine.bytes);
    plan_team_reduce(collective, &state->host, mine, result, layers.leader);
    if (layers.leaders)
        plan_team_reduce(collective, layers.leaders, result, result,
                         for_all ? EVERY_MEMBER : layers.root_host);
    if (for_all) plan_team_bcast(collective, &state->host, result, layers.leader);
}

ALWAYS_INLINE void plan_reduce(struct collective *collective, const struct coll_state *state,
                               struct buffer mine, struct buffer result, int root) {
    if (state->layered && (state->hosts_in_order || collective->reducer.op->commutative))
        plan_by_host(collective, state, mine, result, root);
    else
        plan_team_reduce(collective, &state->all, mine, result, root);
}

/* In an intercommunicator: reduces this group's data, and returns where rank 0 has the result. */
static struct blocks plan_local_reduce(struct collective *collective, struct buffer mine) {
    bool leads = collective->comm->rank == 0;
    struct buffer partial = plan_temporary(collective, leads ? mine.bytes : 0);
    plan_reduce(collective, collective->state->local, mine, partial, 0);
    return one_block(partial);
}

void plan_remote_reduce(struct collective *collective, struct buffer mine, struct buffer result) {
    struct blocks partial = plan_local_reduce(collective, mine);
    if (collective->comm->rank == 0)
        stage_add(collective, swap_with_root, &collective->state->all, 0, partial,
                  one_block(result));
}

static ALWAYS_INLINE void plan_rooted(struct collective *collective, struct buffer data,
                                      struct buffer room) {
    const struct coll_state *state = collective->state;
    int root = collective->root;
    if (root == SL_ROOT) {
        stage_add(collective, receive_from_root, &state->all, 0, NO_BLOCKS, one_block(room));
        return;
    }
    struct buffer mine = plan_packed(collective, data);
    if (state->local) {
        struct blocks partial = plan_local_reduce(collective, mine);
        if (state->all.me == 0)
            stage_add(collective, send_to_root, &state->all, root, partial, NO_BLOCKS);
        return;
    }
    struct buffer result = plan_packed_room(collective, room);
    plan_reduce(collective, state, mine, result, root);
    plan_unpack(collective, room, result);
}

int coll_reduce(const void *send, void *recv, int64_t count, struct datatype *type, struct op *op,
                int root, struct comm *comm, struct coll_form form) {
    struct collective_frame frame;
    struct collective *collective = collective_begin(&frame, COLL_REDUCE, comm, form);
    if (plan_check_rooted(collective, send, recv, root) && plan_check_op(collective, op, type)) {
        const void *own = send == COLL_IN_PLACE ? recv : send;
        int64_t given = root == SL_ROOT ? 0 : count,
                due = plan_is_root(collective, root) ? count : 0;
        plan_alike(collective, plan_rooted, needs_passes(count, type), buffer_of(own, given, type),
                   buffer_of(recv, due, type));
    }
    return collective_run(collective);
}

static ALWAYS_INLINE void plan_allreduce(struct collective *collective, struct buffer data,
                                         struct buffer room) {
    const struct coll_state *state = collective->state;
    struct buffer mine = plan_packed(collective, data);
    struct buffer result = plan_packed_room(collective, room);
    if (state->local) {
        plan_remote_reduce(collective, mine, result);
        plan_bcast(collective, state->local, result, 0);
    } else {
        plan_reduce(collective, state, mine, result, EVERY_MEMBER);
    }
    plan_unpack(collective, room, result);
}

int coll_allreduce(const void *send, void *recv, int64_t count, struct datatype *type,
                   struct op *op, struct comm *comm, struct coll_form form) {
    struct collective_frame frame;
    struct collective *collective = collective_begin(&frame, COLL_ALLREDUCE, comm, form);
    if (plan_check_buffers(collective, send, recv) && plan_check_op(collective, op, type)) {
        const void *own = send == COLL_IN_PLACE ? recv : send;
        plan_alike(collective, plan_allreduce, needs_passes(count, type),
                   buffer_of(own, count, type), buffer_of(recv, count, type));
    }
    return collective_run(collective);
}
