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
    if (count && !ranks) return FAIL(SL_ERR_ARG, "%s is a null pointer", name);
    for (int i = 0; i < count; i++) {
        if (ranks[i] < 0 || ranks[i] >= comm->size)
            return FAIL(SL_ERR_RANK, "%s[%d] is %d; it must be from 0 to %d", name, i, ranks[i],
                        comm->size - 1);
        if (weights && weights[i] < 0)
            return FAIL(SL_ERR_ARG, "the weight of %s[%d] is %d; it must not be negative", name, i,
                        weights[i]);
    }
    return comm_require_intra(comm);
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
                               const int *destination_weights, const struct info *info, int reorder,
                               struct comm **graph) {
    (void)reorder;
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

/* Whoever names an edge sends a notice to each of its ends. */
struct notice {
    int other, weight, outgoing;
};

/* Notices sorted by rank. Counts and places are in bytes. */
struct mailbag {
    int64_t *counts, *places;
    char *notices;
    int64_t bytes;
};

/* Once the counts are known. */
static int mailbag_lay_out(struct mailbag *bag, int ranks) {
    for (int rank = 0; rank < ranks; rank++) {
        bag->places[rank] = bag->bytes;
        bag->bytes += bag->counts[rank];
    }
    bag->notices = allocate_bytes((size_t)bag->bytes, "graph edges");
    return bag->notices ? SL_SUCCESS : SL_ERR_NO_MEM;
}

/* Before the bag is laid out, this only counts. */
static void mailbag_add(struct mailbag *bag, int rank, struct notice notice) {
    if (bag->notices)
        memcpy(bag->notices + bag->places[rank] + bag->counts[rank], &notice, sizeof notice);
    bag->counts[rank] += sizeof notice;
}

struct edges {
    int count;
    const int *sources, *degrees, *destinations, *weights;
};

static void write_notices(const struct edges *edges, int ranks, struct mailbag *bag) {
    memset(bag->counts, 0, (size_t)ranks * sizeof *bag->counts);
    for (int i = 0, edge = 0; i < edges->count; i++) {
        for (int end = edge + edges->degrees[i]; edge < end; edge++) {
            int from = edges->sources[i], to = edges->destinations[edge];
            int weight = edges->weights ? edges->weights[edge] : 1;
            mailbag_add(bag, from, (struct notice){to, weight, true});
            mailbag_add(bag, to, (struct notice){from, weight, false});
        }
    }
}

static struct topology *read_notices(const struct mailbag *bag, bool weighted) {
    const struct notice *notices = (const struct notice *)bag->notices;
    int count = (int)((size_t)bag->bytes / sizeof *notices), out = 0;
    for (int i = 0; i < count; i++) out += notices[i].outgoing;
    struct topology *graph = topology_of_neighbors(count - out, out, weighted);
    if (!graph) return NULL;
    int *ranks[] = {graph->sources, graph->destinations};
    int *weights[] = {graph->dist.source_weights, graph->dist.destination_weights};
    for (int i = 0; i < count; i++) {
        *ranks[notices[i].outgoing]++ = notices[i].other;
        *weights[notices[i].outgoing]++ = notices[i].weight;
    }
    return graph;
}

static int exchange_edges(struct comm *comm, const struct edges *edges, struct topology **graph) {
    size_t ranks = (size_t)comm->size;
    int64_t *tables = allocate(4 * ranks, sizeof *tables, "edge counts");
    if (!tables) return SL_ERR_NO_MEM;
    struct mailbag out = {.counts = tables, .places = tables + ranks};
    struct mailbag in = {.counts = tables + 2 * ranks, .places = tables + 3 * ranks};
    write_notices(edges, comm->size, &out);
    int error = coll_alltoall_bytes(out.counts, in.counts, sizeof *tables, comm, COLL_NOW);
    if (!error) error = mailbag_lay_out(&out, comm->size);
    if (!error) error = mailbag_lay_out(&in, comm->size);
    if (!error) {
        write_notices(edges, comm->size, &out);
        error = coll_alltoallv(out.notices, out.counts, out.places, DATATYPE(BYTE), in.notices,
                               in.counts, in.places, DATATYPE(BYTE), comm, COLL_NOW);
    }
    if (!error) *graph = read_notices(&in, edges->weights != NULL);
    free(in.notices);
    free(out.notices);
    free(tables);
    return error;
}

int dist_graph_create(struct comm *comm, int count, const int *sources, const int *degrees,
                      const int *destinations, const int *weights, const struct info *info,
                      int reorder, struct comm **graph) {
    (void)reorder;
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
