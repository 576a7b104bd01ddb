/* The last rank of each host swaps long messages with the others', while all other ranks, the
 * gateways among them, stay outside MPI until that is over. Two ranks a host. */
#include "mpi/check.h"

#include <unistd.h>

enum { COUNT = 300000 };

int main(void) {
    static int out[COUNT], in[COUNT];
    MPI_Comm talkers;
    test_start();
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &talkers);
    for (int distance = 2; rank % 2 && distance < size; distance += 2) {
        int source = (rank + size - distance) % size;
        for (int index = 0; index < COUNT; index++) out[index] = index ^ rank;
        MPI_Sendrecv(out, COUNT, MPI_INT, (rank + distance) % size, 0, in, COUNT, MPI_INT, source,
                     0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int index = 0; index < COUNT; index++) CHECK_EQUAL(in[index], index ^ source);
    }
    if (rank % 2) MPI_Barrier(talkers);
    if (rank == 1) CHECK(!symlink("nowhere", "over"));
    for (char target[8]; readlink("over", target, sizeof target) < 0;) usleep(1000);
    MPI_Comm_free(&talkers);
    return test_finish();
}
