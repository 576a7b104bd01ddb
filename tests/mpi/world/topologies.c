/* Grids, graphs and distributed graphs. */
/* test: ranks=7 */
#include "mpi/check.h"

static void a_grid_wraps_only_where_periodic_and_leaves_out_spare_ranks(void) {
    MPI_Comm grid, copy, row;
    int from, to, coordinates[2], found, sizes[2], periodic[2], own[2];
    MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){2, 3}, (int[]){0, 1}, 1, &grid);
    CHECK_EQUAL(grid == MPI_COMM_NULL, rank == 6);
    MPI_Cart_map(MPI_COMM_WORLD, 2, (int[]){2, 3}, (int[]){0, 1}, &found);
    CHECK_EQUAL(found, rank == 6 ? MPI_UNDEFINED : rank);
    if (rank == 6) return;
    MPI_Comm_dup(grid, &copy);
    MPI_Comm_free(&grid);
    MPI_Cart_coords(copy, rank, 2, coordinates);
    CHECK(coordinates[0] == rank / 3 && coordinates[1] == rank % 3);
    MPI_Cart_get(copy, 2, sizes, periodic, own);
    CHECK(sizes[0] == 2 && sizes[1] == 3 && !periodic[0] && periodic[1]);
    CHECK(!memcmp(own, coordinates, sizeof own));
    MPI_Cart_rank(copy, (int[]){1, -4}, &found);
    CHECK_EQUAL(found, 5);
    MPI_Cart_shift(copy, 0, 1, &from, &to);
    CHECK_EQUAL(from, rank < 3 ? MPI_PROC_NULL : rank - 3);
    CHECK_EQUAL(to, rank < 3 ? rank + 3 : MPI_PROC_NULL);
    MPI_Cart_sub(copy, (int[]){0, 1}, &row);
    MPI_Cart_shift(row, 0, -4, &from, &to);
    CHECK(from == (rank + 1) % 3 && to == (rank + 2) % 3);
    MPI_Allreduce(&rank, &found, 1, MPI_INT, MPI_MIN, row);
    CHECK_EQUAL(found, rank / 3 * 3);
    MPI_Comm_free(&row);
    MPI_Comm_free(&copy);
}

static void a_graph_answers_for_every_node(void) {
    MPI_Comm star;
    const int ends[] = {2, 3, 4}, edges[] = {2, 1, 0, 0};
    int count, nodes, mapped, neighbors[2], found_ends[3], found_edges[4];
    MPI_Graph_create(MPI_COMM_WORLD, 3, ends, edges, 0, &star);
    MPI_Graph_map(MPI_COMM_WORLD, 3, ends, edges, &mapped);
    CHECK_EQUAL(mapped, rank < 3 ? rank : MPI_UNDEFINED);
    CHECK_EQUAL(star == MPI_COMM_NULL, rank >= 3);
    if (rank >= 3) return;
    MPI_Graphdims_get(star, &nodes, &count);
    CHECK(nodes == 3 && count == 4);
    MPI_Graph_get(star, nodes, count, found_ends, found_edges);
    CHECK(!memcmp(found_ends, ends, sizeof ends) && !memcmp(found_edges, edges, sizeof edges));
    MPI_Graph_neighbors_count(star, 2, &count);
    MPI_Graph_neighbors(star, 0, 2, neighbors);
    CHECK(count == 1 && neighbors[0] == 2 && neighbors[1] == 1);
    MPI_Comm_free(&star);
}

/* Each rank names an edge of the ring that does not touch it. */
static void edges_named_by_a_third_rank_reach_both_ends(void) {
    MPI_Comm ring;
    int from = (rank + 2) % size, to = (rank + 3) % size, weight = 10 * from;
    int in, out, weighted, in_weight, out_weight;
    MPI_Dist_graph_create(MPI_COMM_WORLD, 1, &from, (int[]){1}, &to, &weight, MPI_INFO_NULL, 0,
                          &ring);
    MPI_Dist_graph_neighbors_count(ring, &in, &out, &weighted);
    CHECK(in == 1 && out == 1 && weighted);
    MPI_Dist_graph_neighbors(ring, 1, &from, &in_weight, 1, &to, &out_weight);
    CHECK(from == (rank + size - 1) % size && in_weight == 10 * from);
    CHECK(to == (rank + 1) % size && out_weight == 10 * rank);
    MPI_Comm_free(&ring);

    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &from, (int[]){1}, 1, &to, (int[]){1},
                                   MPI_INFO_NULL, 0, &ring);
    MPI_Neighbor_allgather(&rank, 1, MPI_INT, &in, 1, MPI_INT, ring);
    CHECK_EQUAL(in, from);
    MPI_Comm_free(&ring);
}

static void impossible_topologies_are_refused(void) {
    MPI_Comm comm;
    int count;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){65536, 65536}, (int[]){0, 0}, 0, &comm),
                MPI_ERR_ARG);
    CHECK_CLASS(MPI_Graph_create(MPI_COMM_WORLD, 1, (int[]){1}, (int[]){1}, 0, &comm), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Cartdim_get(MPI_COMM_WORLD, &count), MPI_ERR_TOPOLOGY);
}

int main(void) {
    test_start();
    RUN(a_grid_wraps_only_where_periodic_and_leaves_out_spare_ranks);
    RUN(a_graph_answers_for_every_node);
    RUN(edges_named_by_a_third_rank_reach_both_ends);
    RUN(impossible_topologies_are_refused);
    return test_finish();
}
