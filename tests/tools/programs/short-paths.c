/* Repeats one of the short paths, from a rank to itself, for .ci/count-instructions. */
/* test: abis=standard,openmpi,mpich */
#include "mpi/check.h"

static void blocking(void) {
    double value = 1;
    MPI_Send(&value, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    MPI_Recv(&value, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void nonblocking(void) {
    double out = 1, in = 0;
    MPI_Request requests[2];
    MPI_Irecv(&in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(&out, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

/* Only this function is counted. */
__attribute__((noinline)) void counted(void (*path)(void), long times) {
    while (times--) path();
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    test_start();
    /* This earns a ring, so that the messages take the way that they would to another rank. */
    for (int warm_up = 0; warm_up < 100; warm_up++) blocking();
    nonblocking();
    counted(strcmp(argv[1], "blocking") ? nonblocking : blocking, strtol(argv[2], NULL, 10));
    return test_finish();
}
