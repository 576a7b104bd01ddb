/* A host with many cores reduces in several rounds. A small fan-in brings that about here. */
/* test: ranks=8,21,11 settings=coll_fan_in=4 abis=standard skip=tcp,budget */
#include "mpi/coll/same_bits.h"

static void nobody_leaves_a_barrier_early(void) {
    MPI_Comm comm = duplicate(MPI_COMM_WORLD, true);
    for (int late = 0; late < size; late++) {
        /* A rank that got through too early would have told the late one by now. */
        int early = 0;
        if (rank == late) {
            nanosleep(&(struct timespec){.tv_nsec = 3000000}, NULL);
            MPI_Iprobe(MPI_ANY_SOURCE, late, comm, &early, MPI_STATUS_IGNORE);
        }
        CHECK(!early);
        MPI_Barrier(comm);
        if (rank != late) MPI_Send(NULL, 0, MPI_INT, late, late, comm);
        for (int peer = 1; rank == late && peer < size; peer++)
            MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, late, comm, MPI_STATUS_IGNORE);
    }
    MPI_Comm_free(&comm);
}

int main(void) {
    test_start();
    RUN(sums_have_the_same_bits);
    RUN(nobody_leaves_a_barrier_early);
    return test_finish();
}
