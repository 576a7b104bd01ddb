/* Collectives between two groups of different sizes. */
/* test: ranks=2,7,5 */
#include "mpi/coll/ordered.h"

static MPI_Comm inter;
static MPI_Datatype type;
static int first, end, remote_first, remote_end; /* The groups, as ranges of world ranks. */
static int turn;

/* Takes each world rank in turn as the root, and gives the argument that names it here. */
static int next_root(int *world_root) {
    *world_root = turn++ % size;
    if (*world_root == rank) return MPI_ROOT;
    return *world_root >= first && *world_root < end ? MPI_PROC_NULL : *world_root - remote_first;
}

static void check_rooted(MPI_Comm comm, int count) {
    int owner, root = next_root(&owner), remotes = remote_end - remote_first;
    int *mine = untouched_ints(count), *all = untouched_ints(count * remotes);
    if (root == MPI_ROOT) fill_block(mine, 0, count, owner, 0);
    CALL(Bcast, Ibcast, mine, count, type, root, comm);
    if (root != MPI_PROC_NULL) check_block(mine, 0, count, owner, 0);

    fill_block(mine, 0, count, rank, 1);
    CALL(Gather, Igather, mine, count, type, all, count, type, root, comm);
    for (int peer = 0; root == MPI_ROOT && peer < remotes; peer++) {
        check_block(all, peer * count, count, remote_first + peer, 1);
        fill_block(all, peer * count, count, owner, remote_first + peer);
    }
    CALL(Scatter, Iscatter, all, count, type, mine, count, type, root, comm);
    if (root >= 0) check_block(mine, 0, count, owner, rank);

    struct map *maps = maps_of(rank, count), *result = maps_of(rank, count);
    CALL(Reduce, Ireduce, maps, result, count, map_type, compose_op, root, comm);
    if (root == MPI_ROOT) check_maps(result, 0, count, remote_first, remote_end);
    free(mine);
    free(all);
    free(maps);
    free(result);
}

static void check_exchanges(MPI_Comm comm, int count) {
    int remotes = remote_end - remote_first;
    int *out = untouched_ints(count * remotes), *in = untouched_ints(count * remotes);
    for (int peer = 0; peer < remotes; peer++)
        fill_block(out, peer * count, count, rank, remote_first + peer);
    CALL(Alltoall, Ialltoall, out, count, type, in, count, type, comm);
    for (int peer = 0; peer < remotes; peer++)
        check_block(in, peer * count, count, remote_first + peer, rank);
    CALL(Allgather, Iallgather, out, count, type, in, count, type, comm);
    for (int peer = 0; peer < remotes; peer++)
        check_block(in, peer * count, count, remote_first + peer, first);
    CALL(Barrier, Ibarrier, comm);
    free(out);
    free(in);
}

static void check_reductions(MPI_Comm comm, int count) {
    int each = count * (remote_end - remote_first), total = each * (end - first);
    struct map *maps = maps_of(rank, total), *result = maps_of(rank, total);
    CALL(Allreduce, Iallreduce, maps, result, total, map_type, compose_op, comm);
    check_maps(result, 0, total, remote_first, remote_end);
    CALL(Reduce_scatter_block, Ireduce_scatter_block, maps, result, each, map_type, compose_op,
         comm);
    check_maps(result, (rank - first) * each, each, remote_first, remote_end);
    free(maps);
    free(result);
}

static void serves_a_root_in_either_group(void) {
    IN_EVERY_WAY(inter, check_rooted, 0, 1, 100, 70001);
}

static void exchanges_with_the_other_group(void) {
    IN_EVERY_WAY(inter, check_exchanges, 0, 1, 9001);
}

static void reduces_the_other_group(void) {
    IN_EVERY_WAY(inter, check_reductions, 0, 1, 3001);
}

static void refuses_what_needs_one_group(void) {
    int value = 0, result;
    MPI_Comm_set_errhandler(inter, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Scan(&value, &result, 1, MPI_INT, MPI_SUM, inter), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, inter), MPI_ERR_BUFFER);
}

int main(void) {
    test_start();
    maps_open();
    type = spaced_int();
    int cut = (size + 1) / 3;
    bool lower = rank < cut;
    first = lower ? 0 : cut;
    end = lower ? cut : size;
    remote_first = lower ? cut : 0;
    remote_end = lower ? size : cut;
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, lower, rank, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, remote_first, 0, &inter);
    RUN(serves_a_root_in_either_group);
    RUN(exchanges_with_the_other_group);
    RUN(reduces_the_other_group);
    RUN(refuses_what_needs_one_group);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
    MPI_Type_free(&type);
    maps_close();
    return test_finish();
}
