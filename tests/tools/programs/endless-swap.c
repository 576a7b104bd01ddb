/* Two ranks send to each other for ever, and neither receives. */
#include <mpi.h>

int main(void) {
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (;;) MPI_Send(&rank, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD);
}
