/* Making distributed graphs. */
#include "base/error.h"
#include "base/memory.h"
#include "coll/coll.h"
#include "datatype/datatype.h"
#include "world/create.h"
#include "world/topology.h"

#include <limits.h>
#include <stdlib.h>

static int check_ends(const struct comm *comm, const char *name, int64_t count, const int *ranks,
                      const int *weights) {
    if (count < 0 || count > INT_MAX)
        return FAIL(SL_ERR_ARG, "the number of %s is %lld; it must be from 0 to %d", name,
                    (long long)count, INT_MAX);
    for (int i = 0; i < count; i++) {
        if (ranks[i] < 0 || ranks[i] >= comm->size)
            return FAIL(SL_ERR_RANK, "%s[%d] is %d; it must be from 0 to %d", name, i, ranks[i],
                        comm->size - 1);
        if (weights && weights[i] < 0)
            return FAIL(SL_ERR_ARG, "the weight of %s[%d] is %d; it must not be negative", name, i,
                        weights[i]);
    }
    return SL_SUCCESS;
}

static void copy_ends(int count, const int *ranks, const int *weights, int *to_ranks,
                      int *to_weights) {
    for (int i = 0; i < count; i++) {
        to_ranks[i] = ranks[i];
        to_weights[i] = weights ? weights[i] : 1;
    }
}

static int begin_graph(struct comm *comm, const struct info *info, struct comm **graph) {
    struct comm *made = NULL;
    int error = comm_dup_private(comm, &made);
    if (!error) error = comm_set_info(made, info);
    return comm_hand_over(made, error, graph);
}

int dist_graph_create_adjacent(struct comm *comm, int in_count, const int *sources,
                               const int *source_weights, int out_count, const int *destinations,
                               const int *destination_weights, const struct info *info,
                               struct comm **graph) {
    int error = check_ends(comm, "sources", in_count, sources, source_weights);
    if (!error)
        error = check_ends(comm, "destinations", out_count, destinations, destination_weights);
    if (!error) error = begin_graph(comm, info, graph);
    if (error) return error;
    struct topology *made =
        topology_of_neighbors(in_count, out_count, source_weights || destination_weights);
    if (made) {
        copy_ends(in_count, sources, source_weights, made->sources, made->dist.source_weights);
        copy_ends(out_count, destinations, destination_weights, made->destinations,
                  made->dist.destination_weights);
    }
    return comm_with_topology(*graph, made, graph);
}

/* Whoever names an edge tells each of its ends. */
struct edge_end {
    int other, weight, outgoing;
};

/* Edge ends, sorted by rank. Counts and places are in bytes. */
struct end_list {
    int64_t *counts, *places;
    char *ends;
    int64_t bytes;
};

/* Once the counts are known. */
static int end_list_lay_out(struct end_list *list, int ranks) {
    for (int rank = 0; rank < ranks; rank++) {
        list->places[rank] = list->bytes;
        list->bytes += list->counts[rank];
    }
    list->ends = allocate_bytes((size_t)list->bytes, "graph edges");
    return list->ends ? SL_SUCCESS : SL_ERR_NO_MEM;
}

/* Before the list is laid out, this only counts. */
static void end_list_add(struct end_list *list, int rank, struct edge_end end) {
    if (list->ends) memcpy(list->ends + list->places[rank] + list->counts[rank], &end, sizeof end);
    list->counts[rank] += sizeof end;
}

struct edges {
    int count;
    const int *sources, *degrees, *destinations, *weights;
};

static void write_ends(const struct edges *edges, int ranks, struct end_list *list) {
    memset(list->counts, 0, (size_t)ranks * sizeof *list->counts);
    for (int i = 0, edge = 0; i < edges->count; i++) {
        for (int end = edge + edges->degrees[i]; edge < end; edge++) {
            int from = edges->sources[i], to = edges->destinations[edge];
            int weight = edges->weights ? edges->weights[edge] : 1;
            end_list_add(list, from, (struct edge_end){to, weight, true});
            end_list_add(list, to, (struct edge_end){from, weight, false});
        }
    }
}

static struct topology *read_ends(const struct end_list *list, bool weighted) {
    const struct edge_end *ends = (const struct edge_end *)list->ends;
    int count = (int)((size_t)list->bytes / sizeof *ends), out = 0;
    for (int i = 0; i < count; i++) out += ends[i].outgoing;
    struct topology *graph = topology_of_neighbors(count - out, out, weighted);
    if (!graph) return NULL;
    int *ranks[] = {graph->sources, graph->destinations};
    int *weights[] = {graph->dist.source_weights, graph->dist.destination_weights};
    for (int i = 0; i < count; i++) {
        *ranks[ends[i].outgoing]++ = ends[i].other;
        *weights[ends[i].outgoing]++ = ends[i].weight;
    }
    return graph;
}

static int exchange_edges(struct comm *comm, const struct edges *edges, struct topology **graph) {
    size_t ranks = (size_t)comm->size;
    int64_t *tables = allocate(4 * ranks, sizeof *tables, "edge counts");
    if (!tables) return SL_ERR_NO_MEM;
    struct end_list out = {.counts = tables, .places = tables + ranks};
    struct end_list in = {.counts = tables + 2 * ranks, .places = tables + 3 * ranks};
    write_ends(edges, comm->size, &out);
    int error = coll_alltoall_bytes(out.counts, in.counts, sizeof *tables, comm, COLL_NOW);
    if (!error) error = end_list_lay_out(&out, comm->size);
    if (!error) error = end_list_lay_out(&in, comm->size);
    if (!error) {
        write_ends(edges, comm->size, &out);
        error = coll_alltoall(VARYING_BLOCKS(out.ends, out.counts, out.places, DATATYPE(BYTE)),
                              VARYING_BLOCKS(in.ends, in.counts, in.places, DATATYPE(BYTE)), comm,
                              COLL_NOW);
    }
    if (!error) *graph = read_ends(&in, edges->weights != NULL);
    free(in.ends);
    free(out.ends);
    free(tables);
    return error;
}

int dist_graph_create(struct comm *comm, int count, const int *sources, const int *degrees,
                      const int *destinations, const int *weights, const struct info *info,
                      struct comm **graph) {
    int error = check_ends(comm, "sources", count, sources, NULL);
    if (error) return error;
    int64_t total = 0;
    for (int i = 0; i < count; total += degrees[i++])
        if (degrees[i] < 0)
            return FAIL(SL_ERR_ARG, "degrees[%d] is %d; it must not be negative", i, degrees[i]);
    error = check_ends(comm, "destinations", total, destinations, weights);
    if (!error) error = begin_graph(comm, info, graph);
    if (error) return error;
    struct topology *made = NULL;
    error = exchange_edges(comm, &(struct edges){count, sources, degrees, destinations, weights},
                           &made);
    return error ? comm_hand_over(*graph, error, graph) : comm_with_topology(*graph, made, graph);
}
