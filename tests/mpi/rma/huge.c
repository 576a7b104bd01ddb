/* A put of more than 2^31 bytes arrives whole, and so does a get from past that place. */
/* test: ranks=2 abis=standard skip=budget,hosts timeout=120 */
#include "mpi/huge.h"

int main(void) {
    MPI_Win window;
    test_start();
    unsigned char *buffer = huge_buffer(1 + rank, 10 + rank), last = 0;
    MPI_Win_create(buffer, rank ? (MPI_Aint)BYTES : 0, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
        MPI_Get(&last, 1, MPI_BYTE, 1, (MPI_Aint)BYTES - 1, 1, MPI_BYTE, window);
        MPI_Win_flush(1, window);
        CHECK_EQUAL(last, 11);
        MPI_Put_c(buffer, (MPI_Count)BYTES, MPI_BYTE, 1, 0, (MPI_Count)BYTES, MPI_BYTE, window);
        MPI_Win_unlock(1, window);
    }
    MPI_Win_free(&window);
    check_ends(buffer, 1, 10);
    return test_finish();
}
