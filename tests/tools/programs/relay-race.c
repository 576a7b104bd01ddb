/* Passes a token round, each rank testing or probing for it in a loop. With one processor, a loop
 * that did not give way would go round some hundred thousand times in each time slice. */
#include "mpi/check.h"

enum { LAPS = 20, MOST_TRIES_PER_LAP = 500 };

int main(void) {
    test_start();
    long tries = 0;
    for (int lap = 0; lap < LAPS; lap++) {
        MPI_Request request;
        int token, found = false, previous = (rank + size - 1) % size;
        if (rank == 0) MPI_Send(&lap, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
        for (; lap % 2 && !found; tries++)
            MPI_Iprobe(previous, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
        MPI_Irecv(&token, 1, MPI_INT, previous, 0, MPI_COMM_WORLD, &request);
        for (found = false; !found; tries++) MPI_Test(&request, &found, MPI_STATUS_IGNORE);
        CHECK_EQUAL(token, lap);
        if (rank != 0) MPI_Send(&token, 1, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD);
        if (lap == 0) tries = 0; /* The others were still starting. */
    }
    CHECK(tries < LAPS * MOST_TRIES_PER_LAP);
    return test_finish();
}
