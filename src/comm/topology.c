#include "comm/topology.h"

#include "base/error.h"
#include "base/memory.h"

#include <stdlib.h>

static struct topology *topology_new(int kind, size_t integers) {
    struct topology *topology =
        allocate(1, sizeof *topology + integers * sizeof(int), "topologies");
    if (!topology) return NULL;
    topology->references = 1;
    topology->kind = kind;
    return topology;
}

void topology_release(struct topology *topology) {
    if (--topology->references == 0) free(topology);
}

/* Takes the next `count` integers of a topology's storage. */
static int *carve(int **next, int count) {
    *next += count;
    return *next - count;
}

/* Copies as many as there are, and as fit. */
static void copy_integers(int *to, int room, const int *from, int count) {
    for (int i = 0; i < room && i < count; i++) to[i] = from[i];
}

static void coordinates_of(const struct topology *grid, int rank, int *coordinates) {
    for (int i = grid->cart.dimensions - 1; i >= 0; i--) {
        coordinates[i] = rank % grid->cart.sizes[i];
        rank /= grid->cart.sizes[i];
    }
}

/* The coordinate brought onto the grid, or -1 if it lies past an edge. */
static int wrap(const struct topology *grid, int direction, int64_t coordinate) {
    int size = grid->cart.sizes[direction];
    if (grid->cart.periodic[direction]) return (int)((coordinate % size + size) % size);
    return coordinate >= 0 && coordinate < size ? (int)coordinate : -1;
}

static int shifted(const struct topology *grid, int rank, int direction, int64_t distance) {
    int from = grid->cart.coordinates[direction];
    int to = wrap(grid, direction, from + distance);
    if (to < 0) return SL_PROC_NULL;
    int stride = 1;
    for (int i = direction + 1; i < grid->cart.dimensions; i++) stride *= grid->cart.sizes[i];
    return rank + (to - from) * stride;
}

struct topology *topology_of_grid(int dimensions, const int *sizes, const int *periodic, int rank) {
    struct topology *grid = topology_new(SL_CART, 5 * (size_t)dimensions);
    if (!grid) return NULL;
    int *next = grid->storage;
    grid->cart.dimensions = dimensions;
    grid->cart.sizes = carve(&next, dimensions);
    grid->cart.periodic = carve(&next, dimensions);
    grid->cart.coordinates = carve(&next, dimensions);
    for (int i = 0; i < dimensions; i++) {
        grid->cart.sizes[i] = sizes[i];
        grid->cart.periodic[i] = periodic[i] != 0;
    }
    coordinates_of(grid, rank, grid->cart.coordinates);
    grid->in_count = grid->out_count = 2 * dimensions;
    grid->sources = grid->destinations = next;
    for (int i = 0; i < dimensions; i++) {
        *next++ = shifted(grid, rank, i, -1);
        *next++ = shifted(grid, rank, i, 1);
    }
    return grid;
}

static int *neighbors_of(const struct topology *graph, int rank, int *count) {
    int first = rank ? graph->graph.index[rank - 1] : 0;
    *count = graph->graph.index[rank] - first;
    return graph->graph.edges + first;
}

struct topology *topology_of_graph(int nodes, const int *index, const int *edges, int rank) {
    int edge_count = index[nodes - 1];
    struct topology *graph = topology_new(SL_GRAPH, (size_t)nodes + (size_t)edge_count);
    if (!graph) return NULL;
    graph->graph.nodes = nodes;
    graph->graph.edge_count = edge_count;
    graph->graph.index = graph->storage;
    graph->graph.edges = graph->storage + nodes;
    copy_integers(graph->graph.index, nodes, index, nodes);
    copy_integers(graph->graph.edges, edge_count, edges, edge_count);
    graph->sources = graph->destinations = neighbors_of(graph, rank, &graph->in_count);
    graph->out_count = graph->in_count;
    return graph;
}

struct topology *topology_of_neighbors(int in_count, int out_count, bool weighted) {
    struct topology *graph =
        topology_new(SL_DIST_GRAPH, 2 * ((size_t)in_count + (size_t)out_count));
    if (!graph) return NULL;
    int *next = graph->storage;
    graph->in_count = in_count;
    graph->out_count = out_count;
    graph->dist.weighted = weighted;
    graph->sources = carve(&next, in_count);
    graph->dist.source_weights = carve(&next, in_count);
    graph->destinations = carve(&next, out_count);
    graph->dist.destination_weights = carve(&next, out_count);
    return graph;
}

int topology_require(const struct comm *comm, int kind) {
    if (topology_kind(comm) == kind) return SL_SUCCESS;
    return FAIL(SL_ERR_TOPOLOGY, "the communicator has no %s topology",
                kind == SL_CART    ? "Cartesian"
                : kind == SL_GRAPH ? "graph"
                                   : "distributed-graph");
}

static int check_rank(const struct comm *comm, int rank) {
    if (rank >= 0 && rank < comm->size) return SL_SUCCESS;
    return FAIL(SL_ERR_RANK, "rank %d is outside 0 to %d", rank, comm->size - 1);
}

static int check_room(const struct topology *grid, int room) {
    if (room >= grid->cart.dimensions) return SL_SUCCESS;
    return FAIL(SL_ERR_ARG, "maxdims is %d; it must be at least %d", room, grid->cart.dimensions);
}

int cart_get(const struct comm *comm, int room, int *sizes, int *periodic, int *coordinates) {
    int dimensions = comm->topology->cart.dimensions;
    int error = check_room(comm->topology, room);
    if (error) return error;
    copy_integers(sizes, room, comm->topology->cart.sizes, dimensions);
    copy_integers(periodic, room, comm->topology->cart.periodic, dimensions);
    copy_integers(coordinates, room, comm->topology->cart.coordinates, dimensions);
    return SL_SUCCESS;
}

int cart_rank(const struct comm *comm, const int *coordinates, int *rank) {
    const struct topology *grid = comm->topology;
    int sum = 0;
    for (int i = 0; i < grid->cart.dimensions; i++) {
        int coordinate = wrap(grid, i, coordinates[i]);
        if (coordinate < 0)
            return FAIL(SL_ERR_ARG,
                        "coords[%d] is %d, outside 0 to %d in a dimension that is not "
                        "periodic",
                        i, coordinates[i], grid->cart.sizes[i] - 1);
        sum = sum * grid->cart.sizes[i] + coordinate;
    }
    *rank = sum;
    return SL_SUCCESS;
}

int cart_coords(const struct comm *comm, int rank, int room, int *coordinates) {
    int error = check_rank(comm, rank);
    if (!error) error = check_room(comm->topology, room);
    if (!error) coordinates_of(comm->topology, rank, coordinates);
    return error;
}

int cart_shift(const struct comm *comm, int direction, int distance, int *source, int *dest) {
    int dimensions = comm->topology->cart.dimensions;
    if (direction < 0 || direction >= dimensions)
        return FAIL(dimensions ? SL_ERR_ARG : SL_ERR_TOPOLOGY,
                    "direction is %d, but the grid has %d dimensions, numbered from 0", direction,
                    dimensions);
    *source = shifted(comm->topology, comm->rank, direction, -(int64_t)distance);
    *dest = shifted(comm->topology, comm->rank, direction, distance);
    return SL_SUCCESS;
}

int graph_get(const struct comm *comm, int index_room, int edge_room, int *index, int *edges) {
    const struct topology *graph = comm->topology;
    copy_integers(index, index_room, graph->graph.index, graph->graph.nodes);
    copy_integers(edges, edge_room, graph->graph.edges, graph->graph.edge_count);
    return SL_SUCCESS;
}

int graph_neighbors_count(const struct comm *comm, int rank, int *count) {
    int error = check_rank(comm, rank);
    if (!error) neighbors_of(comm->topology, rank, count);
    return error;
}

int graph_neighbors(const struct comm *comm, int rank, int room, int *neighbors) {
    int error = check_rank(comm, rank);
    if (error) return error;
    int count;
    const int *all = neighbors_of(comm->topology, rank, &count);
    copy_integers(neighbors, room, all, count);
    return SL_SUCCESS;
}

int dist_graph_neighbors(const struct comm *comm, int in_room, int *sources, int *source_weights,
                         int out_room, int *destinations, int *destination_weights) {
    const struct topology *graph = comm->topology;
    copy_integers(sources, in_room, graph->sources, graph->in_count);
    copy_integers(destinations, out_room, graph->destinations, graph->out_count);
    if (graph->dist.weighted && source_weights)
        copy_integers(source_weights, in_room, graph->dist.source_weights, graph->in_count);
    if (graph->dist.weighted && destination_weights)
        copy_integers(destination_weights, out_room, graph->dist.destination_weights,
                      graph->out_count);
    return SL_SUCCESS;
}
