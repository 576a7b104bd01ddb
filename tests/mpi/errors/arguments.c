/* A wrong argument gives its class, and a message with the call, the value and the range. */
/* test: ranks=3 skip=budget,tcp,hosts */
#include "mpi/check.h"

#define WORLD MPI_COMM_WORLD

static int value, other;

static bool says(int code, const char *part) {
    char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, text, &length);
    return length == (int)strlen(text) && strstr(text, part);
}

static void point_to_point_arguments(void) {
    CHECK_CLASS(MPI_Send(&value, -1, MPI_INT, 0, 0, WORLD), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Send(NULL, 1, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Send(MPI_IN_PLACE, 1, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Send(&value, 1, MPI_INT, size, 0, WORLD), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Send(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Send(&value, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD), MPI_ERR_TAG);
    CHECK_CLASS(MPI_Isend(&value, 1, MPI_INT, 0, 0, WORLD, NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD), MPI_SUCCESS);
}

/* Each interface's wildcards are another's invalid values. */
static void only_this_interfaces_wildcards_pass(void) {
    for (int special = -5; special < 0; special++) {
        bool source = special == MPI_ANY_SOURCE || special == MPI_PROC_NULL;
        CHECK_CLASS(MPI_Iprobe(special, 0, WORLD, &value, MPI_STATUS_IGNORE),
                    source ? MPI_SUCCESS : MPI_ERR_RANK);
        CHECK_CLASS(MPI_Iprobe(0, special, WORLD, &value, MPI_STATUS_IGNORE),
                    special == MPI_ANY_TAG ? MPI_SUCCESS : MPI_ERR_TAG);
        MPI_Group group;
        MPI_Comm_group(WORLD, &group);
        CHECK_CLASS(MPI_Group_translate_ranks(group, 1, &special, group, &value),
                    special == MPI_PROC_NULL ? MPI_SUCCESS : MPI_ERR_RANK);
        if (special == MPI_PROC_NULL) CHECK_EQUAL(value, MPI_PROC_NULL);
        MPI_Group_free(&group);
    }
}

static void messages_give_value_and_range(void) {
    CHECK(says(MPI_Send(&value, 1, MPI_INT, 7, 0, WORLD),
               "MPI_Send: dest is 7; it must be from 0 to 2, or MPI_PROC_NULL"));
    CHECK(says(MPI_Ssend(&value, 1, MPI_INT, 0, -9, WORLD),
               "MPI_Ssend: tag is -9; it must be from 0 to 2147483647"));
    int counts[] = {0, -4, 0}, offsets[] = {0, 0, 0};
    CHECK(says(MPI_Allgatherv(&value, 0, MPI_INT, &other, counts, offsets, MPI_INT, WORLD),
               "element 1 of recvcounts is -4"));
    MPI_Datatype type;
    CHECK(says(MPI_Type_create_subarray(1, &size, &size, offsets, 999, MPI_INT, &type),
               "order is 999; it must be one of MPI_ORDER_C, MPI_ORDER_FORTRAN"));
}

static void null_and_freed_handles(void) {
    CHECK_CLASS(MPI_Barrier(MPI_COMM_NULL), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Send(&value, 1, MPI_DATATYPE_NULL, 0, 0, WORLD), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Allreduce(&value, &other, 1, MPI_INT, MPI_OP_NULL, WORLD), MPI_ERR_OP);
    CHECK_CLASS(MPI_Group_size(MPI_GROUP_NULL, &value), MPI_ERR_GROUP);
    CHECK_CLASS(MPI_Info_get_nkeys(MPI_INFO_NULL, &value), MPI_ERR_INFO);
    CHECK_CLASS(MPI_Barrier((MPI_Comm)MPI_INT), MPI_ERR_COMM);

    MPI_Datatype type, stale_type;
    MPI_Type_contiguous(2, MPI_INT, &type);
    CHECK(says(MPI_Send(&value, 0, type, 0, 0, WORLD), "not committed"));
    stale_type = type;
    MPI_Type_free(&type);
    CHECK(type == MPI_DATATYPE_NULL);
    CHECK_CLASS(MPI_Type_size(stale_type, &value), MPI_ERR_TYPE);

    MPI_Comm comm, stale_comm;
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    stale_comm = comm;
    MPI_Comm_free(&comm);
    CHECK_CLASS(MPI_Comm_size(stale_comm, &value), MPI_ERR_COMM);

    MPI_Request request = MPI_REQUEST_NULL;
    CHECK_CLASS(MPI_Start(&request), MPI_ERR_REQUEST);
    CHECK_CLASS(MPI_Request_free(&request), MPI_ERR_REQUEST);
    CHECK_CLASS(MPI_Startall(1, &request), MPI_ERR_REQUEST);
}

static void collective_arguments(void) {
    CHECK_CLASS(MPI_Bcast(&value, 1, MPI_INT, size, WORLD), MPI_ERR_ROOT);
    CHECK_CLASS(MPI_Bcast(&value, 1, MPI_INT, MPI_ROOT, WORLD), MPI_ERR_ROOT);
    CHECK_CLASS(MPI_Allreduce(&value, MPI_IN_PLACE, 1, MPI_INT, MPI_SUM, WORLD), MPI_ERR_BUFFER);
    if (rank)
        CHECK_CLASS(MPI_Reduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, 0, WORLD),
                    MPI_ERR_BUFFER);
#ifndef OPEN_MPI
    CHECK_CLASS(MPI_Allreduce(&value, &value, 1, MPI_INT, MPI_SUM, WORLD), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Exscan(&value, &value, 1, MPI_INT, MPI_SUM, WORLD), MPI_ERR_BUFFER);
    int all[3] = {0}, counts[] = {1, 1, 1}, offsets[] = {2, 1, 0};
    CHECK_CLASS(MPI_Allgather(&all[rank], 1, MPI_INT, all, 1, MPI_INT, WORLD), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Allgatherv(&all[2 - rank], 1, MPI_INT, all, counts, offsets, MPI_INT, WORLD),
                MPI_ERR_BUFFER);
#endif
}

static void an_empty_block_needs_no_type(void) {
    int counts[3] = {0}, offsets[3] = {0};
    MPI_Datatype types[] = {MPI_DATATYPE_NULL, MPI_DATATYPE_NULL, MPI_DATATYPE_NULL};
    counts[rank] = 1;
    CHECK(says(MPI_Alltoallw(&rank, counts, offsets, types, &other, counts, offsets, types, WORLD),
               "of sendtypes is MPI_DATATYPE_NULL"));
    types[rank] = MPI_INT;
    CHECK_CLASS(MPI_Alltoallw(&rank, counts, offsets, types, &other, counts, offsets, types, WORLD),
                MPI_SUCCESS);
    CHECK_EQUAL(other, rank);
}

static void a_failed_call_gives_null_handles(void) {
    int too_many = size + 1, periodic = 0;
    MPI_Comm grid = WORLD;
    CHECK(MPI_Cart_create(WORLD, 1, &too_many, &periodic, 0, &grid) != MPI_SUCCESS);
    CHECK(grid == MPI_COMM_NULL);
}

static void insignificant_arguments_are_not_looked_at(void) {
    MPI_Datatype garbage = (MPI_Datatype)16;
    int all[3] = {0}, counts[] = {1, 1, 1}, offsets[] = {0, 1, 2};
    if (rank == 0)
        MPI_Gatherv(MPI_IN_PLACE, -1, garbage, all, counts, offsets, MPI_INT, 0, WORLD);
    else
        CHECK_CLASS(MPI_Gatherv(&rank, 1, MPI_INT, NULL, NULL, NULL, garbage, 0, WORLD),
                    MPI_SUCCESS);
    if (rank == 0) CHECK_EQUAL(all[2], 2);

    MPI_Comm half, inter;
    MPI_Comm_split(WORLD, rank == 0, 0, &half);
    MPI_Intercomm_create(half, 0, rank == 2 ? (MPI_Comm)16 : WORLD, rank == 0, 0, &inter);
    value = rank == 1 ? 42 : 0;
    if (rank == 2)
        CHECK_CLASS(MPI_Bcast(NULL, -1, garbage, MPI_PROC_NULL, inter), MPI_SUCCESS);
    else
        MPI_Bcast(&value, 1, MPI_INT, rank == 1 ? MPI_ROOT : 0, inter);
    if (rank == 0) CHECK_EQUAL(value, 42);
    CHECK_CLASS(MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, inter), MPI_ERR_BUFFER);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
}

int main(void) {
    test_start();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    RUN(point_to_point_arguments);
    RUN(only_this_interfaces_wildcards_pass);
    RUN(messages_give_value_and_range);
    RUN(null_and_freed_handles);
    RUN(collective_arguments);
    RUN(an_empty_block_needs_no_type);
    RUN(a_failed_call_gives_null_handles);
    RUN(insignificant_arguments_are_not_looked_at);
    return test_finish();
}
