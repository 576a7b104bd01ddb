/* What a rank keeps for each peer that it has talked to is small: 4096 of them must fit in 3 MiB.
 */
/* test: ranks=96 abis=standard skip=budget,threaded,hosts */
#include "mpi/check.h"

#include <malloc.h>

enum { MOST_BYTES_PER_PEER = 768 };

static long heap_after_talking(int from, int to) {
    for (int distance = from, value; distance < to; distance++)
        MPI_Sendrecv(&rank, 1, MPI_INT, (rank + distance) % size, 0, &value, 1, MPI_INT,
                     (rank + size - distance) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    return (long)mallinfo2().uordblks;
}

int main(void) {
    enum { FIRST = 8 };
    test_start();
    long before = heap_after_talking(1, FIRST),
         growth = heap_after_talking(FIRST, size / 2) - before;
    MPI_Allreduce(MPI_IN_PLACE, &growth, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    long each = growth / size / (size - 2 * FIRST);
    if (rank == 0) printf("%ld bytes a peer\n", each);
    CHECK(each <= MOST_BYTES_PER_PEER);
    return test_finish();
}
