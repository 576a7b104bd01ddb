/* Partitioned sends and receives. */
/* test: ranks=1,3 needs=4.0 */
#include "mpi/check.h"

enum { PARTS = 8, EACH = 3000, TAG = 5 };

static int out[2][PARTS * EACH], in[2][PARTS * EACH];

static void pairs_follow_the_order_of_creation(void) {
    int left = (rank + size - 1) % size, right = (rank + 1) % size, found;
    MPI_Request sends[2], receives[2];
    MPI_Status statuses[2];
    for (int pair = 0; pair < 2; pair++) {
        MPI_Psend_init(out[pair], PARTS, EACH, MPI_INT, right, TAG, MPI_COMM_WORLD, MPI_INFO_NULL,
                       &sends[pair]);
        MPI_Precv_init(in[pair], PARTS / 2, 2 * (MPI_Count)EACH, MPI_INT, left, TAG, MPI_COMM_WORLD,
                       MPI_INFO_NULL, &receives[pair]);
    }
    for (int round = 0; round < 3; round++) {
        MPI_Startall(2, receives);
        for (int pair = 1; pair >= 0; pair--) {
            MPI_Start(&sends[pair]);
            for (int index = 0; index < PARTS * EACH; index++)
                out[pair][index] = index + 7 * pair + round + rank;
            MPI_Pready(7, sends[pair]);
            MPI_Pready_list(3, (int[]){6, 0, 5}, sends[pair]);
            MPI_Pready_range(1, 4, sends[pair]);
        }
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
        CHECK(!found);
        while (!found) MPI_Parrived(receives[0], 3, &found);
        CHECK_EQUAL(in[0][PARTS * EACH - 1], PARTS * EACH - 1 + round + left);
        MPI_Waitall(2, receives, statuses);
        MPI_Waitall(2, sends, MPI_STATUSES_IGNORE);
        CHECK(statuses[1].MPI_SOURCE == left && statuses[1].MPI_TAG == TAG);
        for (int pair = 0; pair < 2; pair++)
            for (int index = 0; index < PARTS * EACH; index++)
                CHECK_EQUAL(in[pair][index], index + 7 * pair + round + left);
    }
    for (int pair = 0; pair < 2; pair++)
        MPI_Request_free(&sends[pair]), MPI_Request_free(&receives[pair]);
}

static void wrong_partitions_are_errors(void) {
    MPI_Request request;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Psend_init(out[0], 2, 1, MPI_INT, MPI_PROC_NULL, TAG, MPI_COMM_WORLD, MPI_INFO_NULL,
                   &request);
    CHECK_CLASS(MPI_Pready(0, request), MPI_ERR_REQUEST);
    MPI_Start(&request);
    CHECK_CLASS(MPI_Pready(2, request), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Pready(0, request), MPI_SUCCESS);
    CHECK_CLASS(MPI_Pready(0, request), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Pready(1, request), MPI_SUCCESS);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
}

int main(void) {
    test_start();
    RUN(pairs_follow_the_order_of_creation);
    RUN(wrong_partitions_are_errors);
    return test_finish();
}
