/* Neighbourhood collectives put each block in its neighbour's slot, also when one rank is a
 * neighbour twice, and leave the slots past an edge alone. */
/* test: ranks=1,2,6 */
#include "mpi/coll/ways.h"

enum { SLOTS = 4 };

static MPI_Datatype type;
static int neighbors[SLOTS];

/* `sent_slot` is the slot that the neighbour sent from, or -1 for the one that faces this rank. */
static void check_slots(int *in, int count, int sent_slot) {
    for (int slot = 0; slot < SLOTS; slot++) {
        if (neighbors[slot] != MPI_PROC_NULL)
            check_block(in, slot * count, count, neighbors[slot],
                        sent_slot < 0 ? slot ^ 1 : sent_slot);
        else if (count)
            CHECK_EQUAL(in[(size_t)slot * count * spacing()], UNTOUCHED);
    }
    memset(in, UNTOUCHED, (size_t)SLOTS * count * spacing() * sizeof *in);
}

static void check_grid(MPI_Comm comm, int count) {
    int *out = untouched_ints(SLOTS * count), *in = untouched_ints(SLOTS * count);
    int counts[SLOTS], starts[SLOTS];
    MPI_Aint offsets[SLOTS];
    MPI_Datatype types[SLOTS];
    for (int slot = 0; slot < SLOTS; slot++) {
        counts[slot] = count;
        starts[slot] = slot * count;
        offsets[slot] = (MPI_Aint)sizeof(int) * starts[slot] * spacing();
        types[slot] = type;
        fill_block(out, starts[slot], count, rank, slot);
    }
    CALL(Neighbor_allgather, Ineighbor_allgather, out, count, type, in, count, type, comm);
    check_slots(in, count, 0);
    CALL(Neighbor_allgatherv, Ineighbor_allgatherv, out, count, type, in, counts, starts, type,
         comm);
    check_slots(in, count, 0);
    CALL(Neighbor_alltoall, Ineighbor_alltoall, out, count, type, in, count, type, comm);
    check_slots(in, count, -1);
    CALL(Neighbor_alltoallv, Ineighbor_alltoallv, out, counts, starts, type, in, counts, starts,
         type, comm);
    check_slots(in, count, -1);
    CALL(Neighbor_alltoallw, Ineighbor_alltoallw, out, counts, offsets, types, in, counts, offsets,
         types, comm);
    check_slots(in, count, -1);
    free(out);
    free(in);
}

static void exchanges_on_a_grid(void) {
    int sizes[2] = {0, 0};
    MPI_Dims_create(size, 2, sizes);
    for (int periodic = 0; periodic < 2; periodic++) {
        MPI_Comm grid;
        MPI_Cart_create(MPI_COMM_WORLD, 2, sizes, (int[]){periodic, 1}, 0, &grid);
        MPI_Cart_shift(grid, 0, 1, &neighbors[0], &neighbors[1]);
        MPI_Cart_shift(grid, 1, 1, &neighbors[2], &neighbors[3]);
        IN_EVERY_WAY(grid, check_grid, 1, 0, 9001);
        MPI_Comm_free(&grid);
    }
}

/* Short, empty and long blocks take different ways between the same two ranks. */
static void check_repeated_edges(MPI_Comm comm, int edges) {
    int left = (rank + size - 1) % size, right = (rank + 1) % size, total = 0;
    int *table = test_allocate(5 * (size_t)edges, sizeof(int)), *counts = table,
        *starts = counts + edges, *sources = starts + edges, *destinations = sources + edges,
        *weights = destinations + edges;
    for (int edge = 0; edge < edges; total += counts[edge++]) {
        counts[edge] = edge == 1 ? 40000 : edge % 3;
        starts[edge] = total;
        sources[edge] = left;
        destinations[edge] = right;
    }
    MPI_Comm graph;
    MPI_Dist_graph_create_adjacent(comm, edges, sources, weights, edges, destinations, weights,
                                   MPI_INFO_NULL, 0, &graph);
    for (int round = 0; round < WARM_UP; round++) {
        int *out = untouched_ints(total), *in = untouched_ints(total);
        fill_block(out, 0, total, rank, round);
        CALL(Neighbor_alltoallv, Ineighbor_alltoallv, out, counts, starts, type, in, counts, starts,
             type, graph);
        check_block(in, 0, total, left, round);
        free(out);
        free(in);
    }
    MPI_Comm_free(&graph);
    free(table);
}

static void keeps_repeated_edges_in_order(void) {
    for (form = BLOCKING; form <= NONBLOCKING; form++) {
        check_repeated_edges(MPI_COMM_WORLD, 6);
        check_repeated_edges(MPI_COMM_WORLD, 1100);
    }
}

int main(void) {
    test_start();
    type = spaced_int();
    RUN(exchanges_on_a_grid);
    RUN(keeps_repeated_edges_in_order);
    MPI_Type_free(&type);
    return test_finish();
}
