/* What happens while one side is outside MPI. The ranks signal through a file, so each case hangs
 * if the library needs that side's help. */
/* test: ranks=3 settings=flow_budget=64k abis=standard */
#include "mpi/check.h"

#include <unistd.h>

enum { MESSAGES = 2000, BULK = 1, WANTED = 2, LONG = 1 << 20 };

static char flag_path[64];

static void raise_flag(void) {
    FILE *file = fopen(flag_path, "w");
    CHECK(file != NULL);
    fclose(file);
}

static void await_flag(void) {
    while (unlink(flag_path)) usleep(1000);
}

static void held_sends_are_reached(void) {
    static int values[MESSAGES + 1];
    static MPI_Request requests[MESSAGES + 1];
    for (int index = 0; rank == 1 && index <= MESSAGES; index++) {
        values[index] = index;
        MPI_Isend(&values[index], 1, MPI_INT, 0, index < MESSAGES ? BULK : WANTED, MPI_COMM_WORLD,
                  &requests[index]);
    }
    if (rank == 1) await_flag(), MPI_Waitall(MESSAGES + 1, requests, MPI_STATUSES_IGNORE);
    if (rank != 0) return;
    int value;
    MPI_Probe(MPI_ANY_SOURCE, WANTED, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(&value, 1, MPI_INT, 1, WANTED, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK_EQUAL(value, MESSAGES);
    for (int expected = 0; expected < MESSAGES; expected++) {
        MPI_Recv(&value, 1, MPI_INT, 1, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK_EQUAL(value, expected);
    }
    raise_flag();
}

static void long_messages_arrive(void) {
    MPI_Datatype every_other;
    MPI_Request requests[2];
    int *data = test_allocate(2 * (size_t)LONG, sizeof *data);
    MPI_Type_vector(LONG, 1, 2, MPI_INT, &every_other);
    MPI_Type_commit(&every_other);
    if (rank == 1) {
        for (int index = 0; index < 2 * LONG; index++) data[index] = index;
        MPI_Isend(data, LONG, MPI_INT, 0, 1, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(data, 1, every_other, 0, 2, MPI_COMM_WORLD, &requests[1]);
        await_flag();
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    for (int stride = 1; rank == 0 && stride <= 2; stride++) {
        MPI_Recv(data, LONG, MPI_INT, 1, stride, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int index = 0; index < LONG; index++) CHECK_EQUAL(data[index], index * stride);
    }
    if (rank == 0) raise_flag();
    MPI_Type_free(&every_other);
    free(data);
}

/* Rank 0 waits for rank 2, which computes. That is no reason for rank 1 to buffer. */
static void a_flood_stays_held_behind_a_slow_rank(void) {
    enum { FLOOD = 20000 };
    if (rank == 2) {
        usleep(300000);
        CHECK(access(flag_path, F_OK) != 0);
        MPI_Send(NULL, 0, MPI_INT, 0, WANTED, MPI_COMM_WORLD);
    }
    for (int index = 0; rank == 1 && index < FLOOD; index++)
        MPI_Send(NULL, 0, MPI_INT, 0, BULK, MPI_COMM_WORLD);
    if (rank == 1) raise_flag();
    if (rank != 0) return;
    MPI_Recv(NULL, 0, MPI_INT, 2, WANTED, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int index = 0; index < FLOOD; index++)
        MPI_Recv(NULL, 0, MPI_INT, 1, BULK, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    await_flag();
}

int main(void) {
    test_start();
    snprintf(flag_path, sizeof flag_path, "absent-%d.flag", (int)getpid());
    MPI_Bcast(flag_path, sizeof flag_path, MPI_CHAR, 0, MPI_COMM_WORLD);
    RUN(held_sends_are_reached);
    RUN(long_messages_arrive);
    RUN(a_flood_stays_held_behind_a_slow_rank);
    return test_finish();
}
