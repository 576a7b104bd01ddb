/* A short burst has left when its last call returns: it arrives though its sender, helper thread
 * and all, is stopped. */
/* test: settings=transports=tcp abis=standard skip=budget,tcp,hosts */
#include "mpi/check.h"

#include <signal.h>
#include <unistd.h>

enum { BURST = 6, DONE = BURST };

int main(void) {
    test_start();
    int sender = getpid(), value, done = 0;
    MPI_Request requests[BURST];
    MPI_Bcast(&sender, 1, MPI_INT, 0, MPI_COMM_WORLD);
    for (int round = 0; round < 3; round++) {
        MPI_Barrier(MPI_COMM_WORLD);
        if (rank == 0) {
            for (int tag = 0; tag < BURST; tag++)
                MPI_Isend(&round, 1, MPI_INT, 1, tag, MPI_COMM_WORLD, &requests[tag]);
            raise(SIGSTOP);
            MPI_Waitall(BURST, requests, MPI_STATUSES_IGNORE);
            MPI_Send(NULL, 0, MPI_INT, 1, DONE, MPI_COMM_WORLD);
            continue;
        }
        for (int tag = 0; tag < BURST; tag++) {
            MPI_Recv(&value, 1, MPI_INT, 0, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            CHECK_EQUAL(value, round);
        }
        MPI_Irecv(NULL, 0, MPI_INT, 0, DONE, MPI_COMM_WORLD, requests);
        do {
            kill(sender, SIGCONT);
            usleep(1000);
            MPI_Test(requests, &done, MPI_STATUS_IGNORE);
        } while (!done);
    }
    return test_finish();
}
