/* Making grids and graphs. dist_graph.c makes distributed graphs. */
#include "world/topology.h"

#include "base/error.h"
#include "base/memory.h"
#include "world/create.h"

#include <stdlib.h>

int comm_with_topology(struct comm *made, struct topology *topology, struct comm **comm) {
    made->topology = topology;
    return comm_hand_over(made, topology ? SL_SUCCESS : SL_ERR_NO_MEM, comm);
}

/* A communicator of the first `count` ranks. */
static int take_first(struct comm *comm, int count, struct comm **made) {
    if (count == comm->size) return comm_dup_private(comm, made);
    return comm_split_wide(comm, comm->rank < count, 0, 0, made);
}

static int check_grid(const struct comm *comm, int dimensions, const int *sizes, int *nodes) {
    if (dimensions < 0)
        return FAIL(SL_ERR_DIMS, "ndims is %d; it must not be negative", dimensions);
    *nodes = 1;
    for (int i = 0; i < dimensions; i++) {
        if (sizes[i] < 1)
            return FAIL(SL_ERR_DIMS, "dims[%d] is %d; it must be at least 1", i, sizes[i]);
        if (sizes[i] > comm->size / *nodes)
            return FAIL(SL_ERR_ARG, "the grid has more nodes than the communicator's %d ranks",
                        comm->size);
        *nodes *= sizes[i];
    }
    return SL_SUCCESS;
}

int cart_create(struct comm *comm, int dimensions, const int *sizes, const int *periodic,
                struct comm **grid) {
    int nodes;
    int error = check_grid(comm, dimensions, sizes, &nodes);
    if (!error) error = take_first(comm, nodes, grid);
    if (error || !*grid) return error;
    return comm_with_topology(*grid, topology_of_grid(dimensions, sizes, periodic, comm->rank),
                              grid);
}

int cart_map(struct comm *comm, int dimensions, const int *sizes, int *rank) {
    int nodes;
    int error = check_grid(comm, dimensions, sizes, &nodes);
    if (!error) *rank = comm->rank < nodes ? comm->rank : SL_UNDEFINED;
    return error;
}

int cart_sub(struct comm *comm, const int *remain, struct comm **slice) {
    int dimensions = comm->topology->cart.dimensions;
    int *sizes = allocate(2 * (size_t)dimensions, sizeof *sizes, "dimensions");
    if (!sizes) return SL_ERR_NO_MEM;
    const struct topology *grid = comm->topology;
    int *periodic = sizes + dimensions;
    int kept = 0, color = 0;
    for (int i = 0; i < dimensions; i++) {
        if (remain[i]) {
            sizes[kept] = grid->cart.sizes[i];
            periodic[kept++] = grid->cart.periodic[i];
        } else {
            color = color * grid->cart.sizes[i] + grid->cart.coordinates[i];
        }
    }
    int error = comm_split(comm, color, 0, slice);
    if (!error)
        error = comm_with_topology(*slice, topology_of_grid(kept, sizes, periodic, (*slice)->rank),
                                   slice);
    free(sizes);
    return error;
}

static int check_graph(const struct comm *comm, int nodes, const int *index, const int *edges) {
    if (nodes < 0 || nodes > comm->size)
        return FAIL(SL_ERR_ARG, "nnodes is %d; it must be from 0 to %d", nodes, comm->size);
    int total = 0;
    for (int i = 0; i < nodes; total = index[i++])
        if (index[i] < total)
            return FAIL(SL_ERR_ARG,
                        "index[%d] is %d; it counts the edges so far, so it must be at "
                        "least %d",
                        i, index[i], total);
    for (int i = 0; i < total; i++)
        if (edges[i] < 0 || edges[i] >= nodes)
            return FAIL(SL_ERR_ARG, "edges[%d] is %d; it must be from 0 to %d", i, edges[i],
                        nodes - 1);
    return SL_SUCCESS;
}

int graph_create(struct comm *comm, int nodes, const int *index, const int *edges,
                 struct comm **graph) {
    int error = check_graph(comm, nodes, index, edges);
    if (!error) error = take_first(comm, nodes, graph);
    if (error || !*graph) return error;
    return comm_with_topology(*graph, topology_of_graph(nodes, index, edges, comm->rank), graph);
}

int graph_map(struct comm *comm, int nodes, const int *index, const int *edges, int *rank) {
    int error = check_graph(comm, nodes, index, edges);
    if (!error) *rank = comm->rank < nodes ? comm->rank : SL_UNDEFINED;
    return error;
}
