/* Many collectives and communicators may be in use at once, and ranks may drift far apart. */
/* test: ranks=2,5 */
#include "mpi/coll/ways.h"

#include <time.h>

static void pause_briefly(void) {
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
}

static void finishes_thousands_at_once(void) {
    enum { COUNT = 3000 };
    static int values[COUNT];
    static MPI_Request requests[COUNT];
    MPI_Comm comm = duplicate(MPI_COMM_WORLD, false);
    for (int index = 0; index < COUNT; index++) {
        values[index] = index + rank;
        if (index % 3 == 0)
            MPI_Iallreduce(MPI_IN_PLACE, &values[index], 1, MPI_INT, MPI_MIN, comm,
                           &requests[index]);
        else if (index % 3 == 1)
            MPI_Ibcast(&values[index], 1, MPI_INT, 0, comm, &requests[index]);
        else
            MPI_Iscan(MPI_IN_PLACE, &values[index], 1, MPI_INT, MPI_MIN, comm, &requests[index]);
    }
    MPI_Barrier(comm);
    MPI_Comm_free(&comm);
    for (int index = COUNT - 1; index >= 0; index--) {
        MPI_Wait(&requests[index], MPI_STATUS_IGNORE);
        CHECK_EQUAL(values[index], index);
    }
}

/* The root fills its outbox, falls asleep, and has to be woken; then the others do. */
static void lets_a_root_run_ahead(void) {
    enum { ROUNDS = 200, LONGEST = 3000 };
    MPI_Comm comm = duplicate(MPI_COMM_WORLD, true);
    int *data = untouched_ints(LONGEST);
    MPI_Datatype type = spaced_int();
    for (int round = 0; round < ROUNDS; round++) {
        if (round == (rank ? 0 : ROUNDS / 2) || (rank == 1 && round == ROUNDS / 2 + 1))
            pause_briefly();
        int count = round < ROUNDS / 2 ? 1 : LONGEST;
        if (rank == 0) fill_block(data, 0, count, round, 0);
        MPI_Bcast(data, count, type, 0, comm);
        check_block(data, 0, count, round, 0);
    }
    MPI_Type_free(&type);
    free(data);
    MPI_Comm_free(&comm);
}

static void check_sum(MPI_Comm comm) {
    int sum;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm);
    CHECK_EQUAL(sum, size * (size - 1) / 2);
}

static void outlasts_its_shared_memory(void) {
    enum { COUNT = 60 };
    MPI_Comm comms[COUNT];
    for (int index = 0; index < COUNT; index++) comms[index] = duplicate(MPI_COMM_WORLD, true);
    for (int index = 0; index < COUNT; index++) check_sum(comms[index]);
    for (int index = 0; index < COUNT - 1; index++) MPI_Comm_free(&comms[index]);
    /* Long enough for the last one to try again. */
    for (int round = 0; round < 300; round++) check_sum(comms[COUNT - 1]);
    MPI_Comm_free(&comms[COUNT - 1]);
}

static void works_on_overlapping_subsets(void) {
    for (int parts = 2; parts <= 3; parts++) {
        MPI_Comm part;
        MPI_Comm_split(MPI_COMM_WORLD, rank % parts, -rank, &part);
        for (int round = 0; round < 2 * WARM_UP; round++) {
            int least;
            if (round == WARM_UP && rank == 0) pause_briefly();
            MPI_Allreduce(&rank, &least, 1, MPI_INT, MPI_MIN, part);
            CHECK_EQUAL(least, rank % parts);
            check_sum(MPI_COMM_WORLD);
        }
        MPI_Comm_free(&part);
    }
}

static void starts_a_nonblocking_one_on_either_side_of_a_blocking_one(void) {
    MPI_Comm comm = duplicate(MPI_COMM_WORLD, false);
    for (int round = 0; round < 2 * WARM_UP; round++) {
        int most, early = (round + rank) % 2;
        MPI_Request request;
        if (!early) check_sum(comm);
        MPI_Iallreduce(&rank, &most, 1, MPI_INT, MPI_MAX, comm, &request);
        if (early) check_sum(comm);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK_EQUAL(most, size - 1);
    }
    MPI_Comm_free(&comm);
}

static void starts_persistent_ones_in_any_order(void) {
#if MPI_VERSION >= 4
    int mine, sum, all[2 * RANKS_MAX];
    MPI_Request requests[2];
    MPI_Datatype type = spaced_int();
    MPI_Allreduce_init(&mine, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL,
                       &requests[0]);
    MPI_Allgather_init(&mine, 1, MPI_INT, all, 1, type, MPI_COMM_WORLD, MPI_INFO_NULL,
                       &requests[1]);
    MPI_Type_free(&type);
    for (int round = 0; round < 2 * WARM_UP; round++) {
        mine = round + rank;
        MPI_Start(&requests[(round + rank) % 2]);
        check_sum(MPI_COMM_WORLD);
        MPI_Start(&requests[(round + rank + 1) % 2]);
        for (int done = 0; !done;) MPI_Testall(2, requests, &done, (MPI_Status[2]){{0}});
        CHECK_EQUAL(sum, round * size + size * (size - 1) / 2);
        for (int peer = 0; peer < size; peer++)
            CHECK_EQUAL(all[(size_t)peer * spacing()], round + peer);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
#endif
}

int main(void) {
    test_start();
    RUN(finishes_thousands_at_once);
    RUN(lets_a_root_run_ahead);
    RUN(outlasts_its_shared_memory);
    RUN(works_on_overlapping_subsets);
    RUN(starts_a_nonblocking_one_on_either_side_of_a_blocking_one);
    RUN(starts_persistent_ones_in_any_order);
    return test_finish();
}
