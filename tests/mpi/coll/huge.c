/* Sizes past 2^31 bytes arrive whole. */
/* test: ranks=2 abis=standard skip=budget,tcp,hosts */
#include "mpi/huge.h"
#include "mpi/coll/ways.h"

static void broadcasts_and_reduces(void) {
    MPI_Comm comm = duplicate(MPI_COMM_WORLD, true);
    unsigned char *in = huge_buffer(0, 0), *out = huge_buffer(1 + rank, 10 + rank);
    MPI_Allreduce_c(out, in, (MPI_Count)BYTES, MPI_UINT8_T, MPI_SUM, comm);
    check_ends(in, 3, 21);
    MPI_Bcast_c(out, (MPI_Count)BYTES, MPI_BYTE, 1, comm);
    check_ends(out, 2, 11);
    munmap(in, BYTES);
    munmap(out, BYTES);
    MPI_Comm_free(&comm);
}

int main(void) {
    test_start();
    RUN(broadcasts_and_reduces);
    return test_finish();
}
