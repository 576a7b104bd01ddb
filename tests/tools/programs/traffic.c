/* Makes known traffic of each kind, while all wait for the last rank. */
#include "mpi/check.h"

#include <unistd.h>

enum { SHORT_SENDS = 1000, LONG = 1 << 20, BROADCASTS = 100, BROADCAST = 3000, PUT = 500 };
enum { NAP_MICROSECONDS = 300000 };

static char out[LONG], in[LONG];

static void pass_round_the_ring(int bytes) {
    MPI_Sendrecv(out, bytes, MPI_BYTE, (rank + 1) % size, 0, in, bytes, MPI_BYTE, MPI_ANY_SOURCE, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void use_rank_0s_window(void) {
    MPI_Win window;
    void *base;
    int64_t one = 1, old;
    MPI_Win_allocate(LONG, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
    MPI_Win_fence(0, window);
    if (rank == 1) MPI_Put(out, PUT, MPI_BYTE, 0, 0, PUT, MPI_BYTE, window);
    if (rank == 2) MPI_Get(in, 2 * PUT, MPI_BYTE, 0, PUT, 2 * PUT, MPI_BYTE, window);
    for (int count = 0; count < 2 && rank == 3; count++)
        MPI_Fetch_and_op(&one, &old, MPI_INT64_T, 0, LONG / 2, MPI_SUM, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

int main(void) {
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int sent = 0; sent < SHORT_SENDS; sent++) pass_round_the_ring(8);
    pass_round_the_ring(LONG);
    for (int sent = 0; sent < BROADCASTS; sent++)
        MPI_Bcast(in, BROADCAST, MPI_BYTE, 1, MPI_COMM_WORLD);
    if (rank == size - 1) usleep(NAP_MICROSECONDS);
    use_rank_0s_window();
    return MPI_Finalize();
}
