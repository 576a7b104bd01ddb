/* A communicator's topology, and the questions that it can answer alone. It never changes, so
 * duplicates share it. world/topology.h makes them. */
#pragma once

#include "base/constants.h"
#include "comm/comm.h"

struct topology {
    size_t references;
    int kind; /* SL_CART, SL_GRAPH or SL_DIST_GRAPH. */
    /* This process's neighbours, in the order of neighbourhood collectives. A grid has the lower
     * and then the upper one of each dimension in both lists, with SL_PROC_NULL past an edge. */
    int in_count, out_count;
    int *sources, *destinations;
    union {
        struct {
            int dimensions;
            int *sizes, *periodic, *coordinates;
        } cart;
        struct {
            int nodes, edge_count;
            int *index, *edges;
        } graph;
        struct {
            bool weighted;
            int *source_weights, *destination_weights;
        } dist;
    };
    int storage[];
};

/* Each returns NULL when out of memory. The last leaves its four arrays to be filled. */
struct topology *topology_of_grid(int dimensions, const int *sizes, const int *periodic, int rank);
struct topology *topology_of_graph(int nodes, const int *index, const int *edges, int rank);
struct topology *topology_of_neighbors(int in_count, int out_count, bool weighted);
/* The source whose block is the next to be matched. In a periodic dimension of one or two ranks,
 * both neighbours are the same rank. It sends downwards first, and that block arrives from above.
 */
static inline int topology_arrival(const struct topology *topology, int index) {
    return topology->kind == SL_CART ? index ^ 1 : index;
}

void topology_release(struct topology *topology);

static inline int topology_kind(const struct comm *comm) {
    return comm->topology ? comm->topology->kind : SL_UNDEFINED;
}

/* Fails with SL_ERR_TOPOLOGY unless the communicator has this kind, as those below expect. */
int topology_require(const struct comm *comm, int kind);

int cart_get(const struct comm *comm, int room, int *sizes, int *periodic, int *coordinates);
int cart_rank(const struct comm *comm, const int *coordinates, int *rank);
int cart_coords(const struct comm *comm, int rank, int room, int *coordinates);
int cart_shift(const struct comm *comm, int direction, int distance, int *source, int *dest);

int graph_get(const struct comm *comm, int index_room, int edge_room, int *index, int *edges);
int graph_neighbors_count(const struct comm *comm, int rank, int *count);
int graph_neighbors(const struct comm *comm, int rank, int room, int *neighbors);

/* NULL weights stand for MPI_UNWEIGHTED. */
int dist_graph_neighbors(const struct comm *comm, int in_room, int *sources, int *source_weights,
                         int out_room, int *destinations, int *destination_weights);
