/* A question about a standstill may be passed to a child that has left since. That is harmless. */
/* test: ranks=2 */
#include "family.h"

#include <unistd.h>

enum { MESSAGES = 1500, LENGTH_OF_EACH = 60000, FLOOD = 1, LAST };
static char data[LENGTH_OF_EACH];

static void flood_parent(void) {
    for (int message = 0; message < MESSAGES; message++)
        MPI_Send(data, sizeof data, MPI_CHAR, 0, FLOOD, parent);
    MPI_Send(&(int){7}, 1, MPI_INT, 0, LAST, parent);
}

/* Waiting for both, with the flood held, sends the question to rank 1 and from there to the child.
 */
static void hold_flood_and_then_take_it(MPI_Comm child) {
    MPI_Request requests[2];
    int last = 0, index, done;
    MPI_Irecv(NULL, 0, MPI_INT, 1, 0, WORLD, &requests[0]);
    MPI_Irecv(&last, 1, MPI_INT, 0, LAST, child, &requests[1]);
    for (double until = MPI_Wtime() + 0.2; MPI_Wtime() < until;)
        MPI_Testany(2, requests, &index, &done, MPI_STATUS_IGNORE);
    for (int message = 0; message < MESSAGES; message++)
        MPI_Recv(data, sizeof data, MPI_CHAR, 0, FLOOD, child, MPI_STATUS_IGNORE);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    CHECK_EQUAL(last, 7);
    usleep(50000);
}

int main(int count, char **arguments) {
    (void)count;
    if (*family_start(arguments)) {
        flood_parent();
        return test_finish();
    }
    MPI_Comm child = spawn("flood", 1, WORLD);
    if (rank == 0) {
        hold_flood_and_then_take_it(child);
    } else {
        usleep(700000);
        MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
    }
    MPI_Barrier(WORLD);
    MPI_Comm_free(&child);
    return test_finish();
}
