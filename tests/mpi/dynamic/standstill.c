/* A standstill is found among two jobs, though some of its ranks have no way to each other. */
/* test: ranks=2 abis=standard settings=flow_budget=64k */
#include "family.h"

enum { MESSAGES = 3000, BULK = 1, LAST = 2 };

static void wait_for_child_or_sibling(MPI_Comm child) {
    MPI_Request requests[2];
    int first;
    MPI_Irecv(NULL, 0, MPI_INT, 0, LAST, child, &requests[0]);
    MPI_Irecv(NULL, 0, MPI_INT, 1, LAST, WORLD, &requests[1]);
    MPI_Waitany(2, requests, &first, MPI_STATUS_IGNORE);
    CHECK_EQUAL(first, 0);
    MPI_Send(NULL, 0, MPI_INT, 1, LAST, WORLD);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
}

int main(int count, char **arguments) {
    (void)count;
    if (*family_start(arguments)) {
        for (int i = 0; i < MESSAGES; i++) MPI_Send(&i, 1, MPI_INT, 0, BULK, parent);
        MPI_Send(NULL, 0, MPI_INT, 0, LAST, parent);
        MPI_Comm_disconnect(&parent);
    } else if (rank == 0) {
        MPI_Comm child = spawn("child", 1, MPI_COMM_SELF);
        wait_for_child_or_sibling(child);
        for (int i = 0, value; i < MESSAGES; i++) {
            MPI_Recv(&value, 1, MPI_INT, 0, BULK, child, MPI_STATUS_IGNORE);
            CHECK_EQUAL(value, i);
        }
        MPI_Comm_disconnect(&child);
    } else {
        MPI_Recv(NULL, 0, MPI_INT, 0, LAST, WORLD, MPI_STATUS_IGNORE);
        MPI_Send(NULL, 0, MPI_INT, 0, LAST, WORLD);
    }
    return test_finish();
}
