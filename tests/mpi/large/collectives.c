/* Every large-count collective, in each form, with displacements that need more than 32 bits. */
/* test: ranks=3 needs=4.0 skip=budget,tcp,hosts */
#include "counts.h"
#include "mpi/coll/forms.h"

#define WORLD MPI_COMM_WORLD
#define INT MPI_INT

static int out[BLOCKS][COUNT], in[BLOCKS][COUNT];
/* With `starts` or `offsets`, these lead back to `out` and `in`. */
static void *far_out, *far_in;
static MPI_Aint starts[BLOCKS], offsets[BLOCKS];
static MPI_Datatype types[BLOCKS];

static int first_of(int from, int block) {
    return 100 * from + 10 * block;
}

static void lay_out_far_away(void) {
    far_out = (void *)((uintptr_t)out - FOUR_BILLION * sizeof(int));
    far_in = (void *)((uintptr_t)in - FOUR_BILLION * sizeof(int));
    for (int block = 0; block < BLOCKS; block++) {
        starts[block] = FOUR_BILLION + block * COUNT;
        offsets[block] = starts[block] * (MPI_Aint)sizeof(int);
        types[block] = INT;
        for (int i = 0; i < COUNT; i++) out[block][i] = first_of(rank, block) + i;
    }
}

static void take_from_all(int block) {
    for (int peer = 0; peer < size; peer++) take_block(in[peer], first_of(peer, block));
}

static void rooted(void) {
    WIDE(CALL_LARGE(Bcast, Ibcast, rank == 1 ? out : in, count, INT, 1, WORLD));
    if (rank != 1) take_block(in[0], first_of(1, 0));
    WIDE(CALL_LARGE(Gather, Igather, out, count, INT, in, count, INT, 1, WORLD));
    if (rank == 1) take_from_all(0);
    WIDE(CALL_LARGE(Gatherv, Igatherv, out, count, INT, far_in, counts, starts, INT, 1, WORLD));
    if (rank == 1) take_from_all(0);
    WIDE(CALL_LARGE(Scatter, Iscatter, out, count, INT, in, count, INT, 1, WORLD));
    take_block(in[0], first_of(1, rank));
    WIDE(CALL_LARGE(Scatterv, Iscatterv, far_out, counts, starts, INT, in, count, INT, 1, WORLD));
    take_block(in[0], first_of(1, rank));
}

static void among_all(void) {
    WIDE(CALL_LARGE(Allgather, Iallgather, out, count, INT, in, count, INT, WORLD));
    take_from_all(0);
    WIDE(CALL_LARGE(Allgatherv, Iallgatherv, out, count, INT, far_in, counts, starts, INT, WORLD));
    take_from_all(0);
    WIDE(CALL_LARGE(Alltoall, Ialltoall, out, count, INT, in, count, INT, WORLD));
    take_from_all(rank);
    WIDE(CALL_LARGE(Alltoallv, Ialltoallv, far_out, counts, starts, INT, far_in, counts, starts,
                    INT, WORLD));
    take_from_all(rank);
    WIDE(CALL_LARGE(Alltoallw, Ialltoallw, far_out, counts, offsets, types, far_in, counts, offsets,
                    types, WORLD));
    take_from_all(rank);
}

static void reductions(void) {
    int last = size - 1;
    WIDE(CALL_LARGE(Reduce, Ireduce, out, in, count, INT, MPI_MAX, 1, WORLD));
    if (rank == 1) take_block(in[0], first_of(last, 0));
    WIDE(CALL_LARGE(Allreduce, Iallreduce, out, in, count, INT, MPI_MAX, WORLD));
    take_block(in[0], first_of(last, 0));
    WIDE(CALL_LARGE(Reduce_scatter, Ireduce_scatter, out, in, counts, INT, MPI_MAX, WORLD));
    take_block(in[0], first_of(last, rank));
    WIDE(CALL_LARGE(Reduce_scatter_block, Ireduce_scatter_block, out, in, count, INT, MPI_MAX,
                    WORLD));
    take_block(in[0], first_of(last, rank));
    WIDE(CALL_LARGE(Scan, Iscan, out, in, count, INT, MPI_MAX, WORLD));
    take_block(in[0], first_of(rank, 0));
    WIDE(CALL_LARGE(Exscan, Iexscan, out, in, count, INT, MPI_MAX, WORLD));
    if (rank) take_block(in[0], first_of(rank - 1, 0));
}

static void take_from_neighbors(int left_block) {
    take_block(in[0], first_of((rank + size - 1) % size, left_block));
    take_block(in[1], first_of((rank + 1) % size, 0));
}

static void among_neighbors(void) {
    MPI_Comm ring;
    MPI_Cart_create(WORLD, 1, &size, (int[]){1}, 0, &ring);
    WIDE(
        CALL_LARGE(Neighbor_allgather, Ineighbor_allgather, out, count, INT, in, count, INT, ring));
    take_from_neighbors(0);
    WIDE(CALL_LARGE(Neighbor_allgatherv, Ineighbor_allgatherv, out, count, INT, far_in, counts,
                    starts, INT, ring));
    take_from_neighbors(0);
    WIDE(CALL_LARGE(Neighbor_alltoall, Ineighbor_alltoall, out, count, INT, in, count, INT, ring));
    take_from_neighbors(1);
    WIDE(CALL_LARGE(Neighbor_alltoallv, Ineighbor_alltoallv, far_out, counts, starts, INT, far_in,
                    counts, starts, INT, ring));
    take_from_neighbors(1);
    WIDE(CALL_LARGE(Neighbor_alltoallw, Ineighbor_alltoallw, far_out, counts, offsets, types,
                    far_in, counts, offsets, types, ring));
    take_from_neighbors(1);
    MPI_Comm_free(&ring);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the standard gives this signature.
static void subtract(void *from, void *to, MPI_Count *length, MPI_Datatype *type) {
    CHECK(*length == COUNT && *type == INT);
    for (int i = 0; i < COUNT; i++) ((int *)to)[i] -= ((int *)from)[i];
}

static void a_programs_operation_gets_a_wide_count(void) {
    MPI_Op op;
    int commutes, values[COUNT] = {10, 20}, taken[COUNT] = {3, 12};
    MPI_Op_create_c(subtract, 0, &op);
    MPI_Op_commutative(op, &commutes);
    CHECK(!commutes);
    WIDE(MPI_Reduce_local_c(taken, values, count, INT, op));
    take_block(values, 7);
    MPI_Op_free(&op);
}

int main(void) {
    start_returning_errors();
    lay_out_far_away();
    for (int each = 0; each < FORMS; each++) {
        form = (enum form)each;
        RUN(rooted);
        RUN(among_all);
        RUN(reductions);
        RUN(among_neighbors);
    }
    RUN(a_programs_operation_gets_a_wide_count);
    return test_finish();
}
