/* Every way to make an intracommunicator gives the right members and a context of its own. */
/* test: ranks=1,2,37,5 */
#include "communicators.h"

static MPI_Group group_with_parity(int parity) {
    MPI_Group world, half = MPI_GROUP_EMPTY;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    if (parity < size) MPI_Group_range_incl(world, 1, (int[][3]){{parity, size - 1, 2}}, &half);
    MPI_Group_free(&world);
    return half;
}

static void split_orders_by_key_and_then_by_rank(void) {
    MPI_Comm part;
    MPI_Comm_split(MPI_COMM_WORLD, 3, -rank, &part);
    check_members_and_free(part, size - 1, -1, size);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 0, &part);
    check_members_and_free(part, rank % 2, 2, count_with_parity(rank % 2));
    MPI_Comm_split(MPI_COMM_WORLD, rank ? 0 : MPI_UNDEFINED, 0, &part);
    CHECK_EQUAL(part == MPI_COMM_NULL, rank == 0);
    if (rank) check_members_and_free(part, 1, 1, size - 1);
}

static void disjoint_groups_are_created_in_one_call_or_apart(void) {
    MPI_Group half = group_with_parity(rank % 2);
    MPI_Comm part;
    MPI_Comm_create(MPI_COMM_WORLD, half, &part);
    check_members_and_free(part, rank % 2, 2, count_with_parity(rank % 2));
    for (int again = 0; again < 3; again++) {
        MPI_Comm_create_group(MPI_COMM_WORLD, half, 9, &part);
        check_members_and_free(part, rank % 2, 2, count_with_parity(rank % 2));
    }
    MPI_Group_free(&half);
}

static void duplicates_keep_their_messages_apart(void) {
    enum { COPIES = 6 };
    MPI_Comm copies[COPIES];
    MPI_Request requests[COPIES];
    int sent[COPIES], result;
    for (int i = 0; i < COPIES; i++) MPI_Comm_idup(MPI_COMM_WORLD, &copies[i], &requests[i]);
    MPI_Waitall(COPIES, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < COPIES; i++) {
        sent[i] = i;
        MPI_Isend(&sent[i], 1, MPI_INT, (rank + 1) % size, 0, copies[i], &requests[i]);
    }
    MPI_Comm_compare(copies[0], MPI_COMM_WORLD, &result);
    CHECK_EQUAL(result, MPI_CONGRUENT);
    for (int i = COPIES - 1; i >= 0; i--) {
        MPI_Recv(&result, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, copies[i], MPI_STATUS_IGNORE);
        CHECK_EQUAL(result, i);
        MPI_Comm_free(&copies[i]);
    }
    MPI_Waitall(COPIES, requests, MPI_STATUSES_IGNORE);
}

static void more_communicators_than_16_bits_can_count(void) {
    enum { MANY = 70000 };
    if (size > 2) return;
    MPI_Comm *copies = test_allocate(MANY, sizeof(MPI_Comm));
    for (int i = 0; i < MANY; i++) MPI_Comm_dup(MPI_COMM_WORLD, &copies[i]);
    check_members_and_free(copies[MANY - 1], 0, 1, size);
    for (int i = 0; i < MANY - 1; i++) MPI_Comm_free(&copies[i]);
    free(copies);
}

static void the_shared_split_groups_ranks_by_host(void) {
    MPI_Comm host;
    char name[MPI_MAX_PROCESSOR_NAME] = "",
         (*names)[sizeof name] = test_allocate((size_t)size, sizeof name);
    int length, members, neighbors = 0;
    MPI_Get_processor_name(name, &length);
    MPI_Allgather(name, sizeof name, MPI_CHAR, names, sizeof name, MPI_CHAR, MPI_COMM_WORLD);
    for (int i = 0; i < size; i++) neighbors += !strcmp(names[i], name);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_size(host, &members);
    CHECK_EQUAL(members, neighbors);
    MPI_Comm_free(&host);
    free(names);
}

static void bad_arguments_are_refused(void) {
    MPI_Comm comm, world = MPI_COMM_WORLD;
    MPI_Group all;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Comm_split(MPI_COMM_WORLD, -7, 0, &comm), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Comm_free(&world), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Comm_remote_group(MPI_COMM_WORLD, &all), MPI_ERR_COMM);
    MPI_Comm_group(MPI_COMM_WORLD, &all);
    if (size > 1) CHECK_CLASS(MPI_Comm_create(MPI_COMM_SELF, all, &comm), MPI_ERR_GROUP);
    MPI_Group_free(&all);
}

int main(void) {
    test_start();
    RUN(split_orders_by_key_and_then_by_rank);
    RUN(disjoint_groups_are_created_in_one_call_or_apart);
    RUN(duplicates_keep_their_messages_apart);
    RUN(more_communicators_than_16_bits_can_count);
    RUN(the_shared_split_groups_ranks_by_host);
    RUN(bad_arguments_are_refused);
    return test_finish();
}
