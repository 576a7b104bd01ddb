/* The neighbourhood collectives. */
#include "coll/plan.h"
#include "comm/topology.h"

static enum step exchange_with_neighbors(struct collective *collective, const struct stage *stage) {
    const struct topology *topology = collective->comm->topology;
    for (int index = 0; index < topology->in_count; index++) {
        /* In a periodic dimension of one or two ranks, both neighbours are the same rank. It sends
         * downwards first, and that block arrives from above. */
        int slot = topology->kind == SL_CART ? index ^ 1 : index;
        stage_receive(collective, stage, block_at(&stage->to, slot), topology->sources[slot]);
    }
    for (int slot = 0; slot < topology->out_count; slot++)
        stage_send(collective, stage, block_at(&stage->from, slot), topology->destinations[slot]);
    return STEP_DONE;
}

/* One side of a call. */
struct side {
    enum { SAME_BLOCK, EQUAL_BLOCKS, VARYING_COUNTS, VARYING_TYPES } shape;
    const void *base;
    int64_t count;
    struct datatype *type;
    const int64_t *counts, *displacements;
    struct datatype *const *types;
};

static struct side same_block(const void *base, int64_t count, struct datatype *type) {
    return (struct side){.shape = SAME_BLOCK, .base = base, .count = count, .type = type};
}

static struct side equal_blocks(const void *base, int64_t count, struct datatype *type) {
    return (struct side){.shape = EQUAL_BLOCKS, .base = base, .count = count, .type = type};
}

static struct side varying_counts(const void *base, const int64_t *counts,
                                  const int64_t *displacements, struct datatype *type) {
    return (struct side){.shape = VARYING_COUNTS,
                         .base = base,
                         .counts = counts,
                         .displacements = displacements,
                         .type = type};
}

static struct side varying_types(const void *base, const int64_t *counts,
                                 const int64_t *displacements, struct datatype *const *types) {
    return (struct side){.shape = VARYING_TYPES,
                         .base = base,
                         .counts = counts,
                         .displacements = displacements,
                         .types = types};
}

static struct blocks blocks_of_side(struct collective *collective, const struct side *side,
                                    int neighbors) {
    if (!neighbors || !plan_check_not_in_place(collective, side->base, "a neighbourhood's buffer"))
        return NO_BLOCKS;
    switch (side->shape) {
    case SAME_BLOCK: return one_block(buffer_of(side->base, side->count, side->type));
    case EQUAL_BLOCKS: return blocks_of(side->base, side->count, side->type);
    case VARYING_COUNTS:
        return blocks_of_counts(collective, neighbors, side->base, side->counts,
                                side->displacements, side->type);
    default:
        return blocks_of_types(collective, neighbors, side->base, side->counts, side->displacements,
                               side->types);
    }
}

static int run(struct side send, struct side recv, struct comm *comm, struct coll_form form) {
    if (!comm->topology)
        return FAIL(SL_ERR_TOPOLOGY, "the communicator has no topology; make one with "
                                     "MPI_Cart_create, MPI_Graph_create or MPI_Dist_graph_create");
    struct collective_frame frame;
    struct collective *collective = collective_begin(&frame, COLL_NEIGHBOR, comm, form);
    if (collective->state)
        stage_add(collective, exchange_with_neighbors, &collective->state->all, EVERY_MEMBER,
                  blocks_of_side(collective, &send, comm->topology->out_count),
                  blocks_of_side(collective, &recv, comm->topology->in_count));
    return collective_run(collective);
}

int coll_neighbor_allgather(const void *send, int64_t send_count, struct datatype *send_type,
                            void *recv, int64_t recv_count, struct datatype *recv_type,
                            struct comm *comm, struct coll_form form) {
    return run(same_block(send, send_count, send_type), equal_blocks(recv, recv_count, recv_type),
               comm, form);
}

int coll_neighbor_allgatherv(const void *send, int64_t send_count, struct datatype *send_type,
                             void *recv, const int64_t *recv_counts,
                             const int64_t *recv_displacements, struct datatype *recv_type,
                             struct comm *comm, struct coll_form form) {
    return run(same_block(send, send_count, send_type),
               varying_counts(recv, recv_counts, recv_displacements, recv_type), comm, form);
}

int coll_neighbor_alltoall(const void *send, int64_t send_count, struct datatype *send_type,
                           void *recv, int64_t recv_count, struct datatype *recv_type,
                           struct comm *comm, struct coll_form form) {
    return run(equal_blocks(send, send_count, send_type), equal_blocks(recv, recv_count, recv_type),
               comm, form);
}

int coll_neighbor_alltoallv(const void *send, const int64_t *send_counts,
                            const int64_t *send_displacements, struct datatype *send_type,
                            void *recv, const int64_t *recv_counts,
                            const int64_t *recv_displacements, struct datatype *recv_type,
                            struct comm *comm, struct coll_form form) {
    return run(varying_counts(send, send_counts, send_displacements, send_type),
               varying_counts(recv, recv_counts, recv_displacements, recv_type), comm, form);
}

int coll_neighbor_alltoallw(const void *send, const int64_t *send_counts,
                            const int64_t *send_displacements, struct datatype *const *send_types,
                            void *recv, const int64_t *recv_counts,
                            const int64_t *recv_displacements, struct datatype *const *recv_types,
                            struct comm *comm, struct coll_form form) {
    return run(varying_types(send, send_counts, send_displacements, send_types),
               varying_types(recv, recv_counts, recv_displacements, recv_types), comm, form);
}
