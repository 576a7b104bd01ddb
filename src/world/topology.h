/* Making communicators with a topology. Ranks are never reordered. These calls check their own
 * arrays, and NULL weights stand for MPI_UNWEIGHTED. comm/topology.h has the queries. */
#pragma once

#include "comm/topology.h"

int dims_create(int nodes, int dimensions, int *sizes);

int cart_create(struct comm *comm, int dimensions, const int *sizes, const int *periodic,
                struct comm **grid);
int cart_sub(struct comm *comm, const int *remain, struct comm **slice);
int cart_map(struct comm *comm, int dimensions, const int *sizes, int *rank);

int graph_create(struct comm *comm, int nodes, const int *index, const int *edges,
                 struct comm **graph);
int graph_map(struct comm *comm, int nodes, const int *index, const int *edges, int *rank);

int dist_graph_create_adjacent(struct comm *comm, int in_count, const int *sources,
                               const int *source_weights, int out_count, const int *destinations,
                               const int *destination_weights, const struct info *info,
                               struct comm **graph);
int dist_graph_create(struct comm *comm, int count, const int *sources, const int *degrees,
                      const int *destinations, const int *weights, const struct info *info,
                      struct comm **graph);

/* Ends any of the above: gives a new communicator its topology, or frees it if that is NULL. */
int comm_with_topology(struct comm *made, struct topology *topology, struct comm **comm);
