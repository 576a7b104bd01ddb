/* The neighbourhood collectives. */
#include "coll/plan.h"
#include "comm/topology.h"

static enum step exchange_with_neighbors(struct collective *collective, const struct stage *stage) {
    const struct topology *topology = collective->comm->topology;
    count_run(collective, RAN_DIRECT);
    for (int index = 0; index < topology->in_count; index++) {
        int slot = topology_arrival(topology, index);
        stage_receive(collective, stage, block_at(&stage->to, slot), topology->sources[slot]);
    }
    for (int slot = 0; slot < topology->out_count; slot++)
        stage_send(collective, stage, block_at(&stage->from, slot), topology->destinations[slot]);
    return STEP_DONE;
}

static struct blocks blocks_for(struct collective *collective, const struct coll_blocks *given,
                                int neighbors) {
    if (!neighbors || !plan_check_not_in_place(collective, given->base, "a neighbourhood's buffer"))
        return NO_BLOCKS;
    return blocks_of(collective, given, neighbors);
}

int coll_neighbor_exchange(const struct coll_blocks *send, const struct coll_blocks *recv,
                           struct comm *comm, struct coll_form form) {
    if (!comm->topology)
        return FAIL(SL_ERR_TOPOLOGY, "the communicator has no topology; make one with "
                                     "MPI_Cart_create, MPI_Graph_create or MPI_Dist_graph_create");
    struct collective_frame frame;
    struct collective *collective =
        collective_begin(&frame, COLL_NEIGHBOR, PREFER_CHEAPEST, comm, form);
    if (collective->state)
        stage_offer_node(collective,
                         stage_add(collective, exchange_with_neighbors, &collective->state->all,
                                   EVERY_MEMBER,
                                   blocks_for(collective, send, comm->topology->out_count),
                                   blocks_for(collective, recv, comm->topology->in_count)),
                         node_neighbors);
    return collective_run(collective);
}
