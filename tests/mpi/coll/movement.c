/* Collectives that move data deliver it exactly, at sizes on both sides of every threshold, with
 * types that differ between ranks, in place and not. */
/* test: ranks=1,2,3,9,5 */
#include "mpi/coll/ways.h"

static MPI_Datatype type;
static int turn; /* Picks the root, and whether to work in place. */

static void check_bcast(MPI_Comm comm, int count) {
    int root = turn++ % size, *data = untouched_ints(count);
    if (rank == root) fill_block(data, 0, count, root, 0);
    CALL(Bcast, Ibcast, data, count, type, root, comm);
    check_block(data, 0, count, root, 0);
    free(data);
}

/* Lays out equal blocks or uneven ones. */
static int blocks_for(bool varying, int *counts, int *starts, int count, int salt) {
    if (varying) return lay_out(counts, starts, size, count, salt);
    for (int peer = 0; peer < size; peer++) {
        counts[peer] = count;
        starts[peer] = peer * count;
    }
    return size * count;
}

static void gather_and_scatter(MPI_Comm comm, int count, bool varying, bool in_place) {
    int root = turn++ % size, counts[RANKS_MAX] = {0}, starts[RANKS_MAX] = {0};
    int *all = untouched_ints(blocks_for(varying, counts, starts, count, 1));
    int own = counts[rank], *mine = untouched_ints(own), *back = untouched_ints(own);
    in_place = in_place && rank == root;
    fill_block(in_place ? all : mine, in_place ? starts[rank] : 0, own, rank, root);
    void *send = in_place ? MPI_IN_PLACE : mine, *recv = in_place ? MPI_IN_PLACE : back;
    int *whole = rank == root ? all : NULL;
    if (varying) {
        CALL(Gatherv, Igatherv, send, own, type, whole, counts, starts, type, root, comm);
        CALL(Scatterv, Iscatterv, whole, counts, starts, type, recv, own, type, root, comm);
    } else {
        CALL(Gather, Igather, send, own, type, whole, count, type, root, comm);
        CALL(Scatter, Iscatter, whole, count, type, recv, own, type, root, comm);
    }
    for (int peer = 0; rank == root && peer < size; peer++)
        check_block(all, starts[peer], counts[peer], peer, root);
    if (!in_place) check_block(back, 0, own, rank, root);
    free(all);
    free(mine);
    free(back);
}

static void allgather(MPI_Comm comm, int count, bool varying, bool in_place) {
    int counts[RANKS_MAX] = {0}, starts[RANKS_MAX] = {0};
    int *all = untouched_ints(blocks_for(varying, counts, starts, count, 1));
    int own = counts[rank], *mine = untouched_ints(own);
    fill_block(in_place ? all : mine, in_place ? starts[rank] : 0, own, rank, 0);
    void *send = in_place ? MPI_IN_PLACE : mine;
    if (varying)
        CALL(Allgatherv, Iallgatherv, send, own, type, all, counts, starts, type, comm);
    else
        CALL(Allgather, Iallgather, send, own, type, all, count, type, comm);
    for (int peer = 0; peer < size; peer++) check_block(all, starts[peer], counts[peer], peer, 0);
    free(all);
    free(mine);
}

static void alltoall(MPI_Comm comm, int count, bool varying, bool in_place) {
    int counts[RANKS_MAX] = {0}, starts[RANKS_MAX] = {0}, offsets[RANKS_MAX];
    MPI_Datatype types[RANKS_MAX];
    int total = blocks_for(varying, counts, starts, count, rank);
    int *out = untouched_ints(total), *in = untouched_ints(total);
    for (int peer = 0; peer < size; peer++) {
        fill_block(in_place ? in : out, starts[peer], counts[peer], rank, peer);
        offsets[peer] = starts[peer] * spacing() * (int)sizeof(int);
        types[peer] = type;
    }
    void *send = in_place ? MPI_IN_PLACE : out;
    if (!varying)
        CALL(Alltoall, Ialltoall, send, count, type, in, count, type, comm);
    else if (turn++ % 3)
        CALL(Alltoallv, Ialltoallv, send, counts, starts, type, in, counts, starts, type, comm);
    else
        CALL(Alltoallw, Ialltoallw, send, counts, offsets, types, in, counts, offsets, types, comm);
    for (int peer = 0; peer < size; peer++) check_block(in, starts[peer], counts[peer], peer, rank);
    free(out);
    free(in);
}

static void (*operation)(MPI_Comm comm, int count, bool varying, bool in_place);

static void check_variants(MPI_Comm comm, int count) {
    for (int variant = 0; variant < 4; variant++) operation(comm, count, variant & 1, variant & 2);
}

static void broadcasts(void) {
    IN_EVERY_WAY(MPI_COMM_WORLD, check_bcast, 0, 1, 28, 29, 8192, 8193, 65535, 65536, 150001);
}

static void gathers_and_scatters(void) {
    operation = gather_and_scatter;
    IN_EVERY_WAY(MPI_COMM_WORLD, check_variants, 0, 1, 512, 513, 9001);
}

static void gathers_to_all(void) {
    operation = allgather;
    IN_EVERY_WAY(MPI_COMM_WORLD, check_variants, 0, 1, 29, 1000, 8193, 60001 / (size / 8 + 1));
}

static void exchanges_with_all(void) {
    operation = alltoall;
    IN_EVERY_WAY(MPI_COMM_WORLD, check_variants, 0, 1, 64, 65, 40001 / size);
}

/* The first and third of each four ints of the array, by their addresses. */
static MPI_Datatype absolute_pairs(const int *array) {
    MPI_Aint places[2];
    MPI_Datatype pair, spaced;
    MPI_Get_address(&array[0], &places[0]);
    MPI_Get_address(&array[2], &places[1]);
    MPI_Type_create_hindexed_block(2, 1, places, MPI_INT, &pair);
    MPI_Type_create_resized(pair, places[0], 4 * sizeof(int), &spaced);
    MPI_Type_free(&pair);
    MPI_Type_commit(&spaced);
    return spaced;
}

/* Two buffers with one base are not the same buffer. */
static void scatters_from_bottom_to_bottom(void) {
    int all[4 * RANKS_MAX], mine[4] = {UNTOUCHED, UNTOUCHED, UNTOUCHED};
    for (int index = 0; index < LENGTH(all); index++) all[index] = index;
    MPI_Datatype from = absolute_pairs(all), to = absolute_pairs(mine);
    MPI_Scatter(MPI_BOTTOM, 1, from, MPI_BOTTOM, 1, to, 0, MPI_COMM_WORLD);
    CHECK_EQUAL(mine[0], 4 * rank);
    CHECK_EQUAL(mine[2], 4 * rank + 2);
    MPI_Type_free(&from);
    MPI_Type_free(&to);
}

int main(void) {
    test_start();
    type = spaced_int();
    RUN(broadcasts);
    RUN(gathers_and_scatters);
    RUN(scatters_from_bottom_to_bottom);
    RUN(gathers_to_all);
    RUN(exchanges_with_all);
    MPI_Type_free(&type);
    return test_finish();
}
