/* Times agreeing, and recovering from the last rank's death. Build it with any mpicc that has ULFM,
 * and run it on one host with --with-ft ulfm. */
#include <mpi.h>

#include <mpi-ext.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { WARM_UP = 50, AGREEMENTS = 200 };

/* The same in all of a host's processes. */
static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

int main(void) {
    int rank, size, flag = 1;
    MPI_Comm comm, shrunk;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    for (int i = 0; i < WARM_UP; i++) MPIX_Comm_agree(comm, &flag);
    double start = milliseconds();
    for (int i = 0; i < AGREEMENTS; i++) MPIX_Comm_agree(comm, &flag);
    double agreeing = (milliseconds() - start) / AGREEMENTS, death = milliseconds() + 50;

    MPI_Bcast(&death, 1, MPI_DOUBLE, 0, comm);
    if (rank == size - 1) {
        usleep((useconds_t)((death - milliseconds()) * 1e3));
        raise(SIGKILL);
    }
    MPI_Barrier(comm);
    double times[2] = {milliseconds() - death};
    MPIX_Comm_revoke(comm);
    MPIX_Comm_shrink(comm, &shrunk);
    MPIX_Comm_agree(shrunk, &flag);
    times[1] = milliseconds() - death;
    MPI_Allreduce(MPI_IN_PLACE, times, 2, MPI_DOUBLE, MPI_MAX, shrunk);
    if (rank == 0)
        printf("ms: %.4f to agree, %.2f to hear, %.2f to recover\n", agreeing, times[0], times[1]);
    return MPI_Finalize();
}
