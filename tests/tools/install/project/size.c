#include <mpi.h>
#include <stdio.h>

int main(void) {
    int size;
    MPI_Init(NULL, NULL);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    printf("MPI %d of %d\n", MPI_VERSION, size);
    return MPI_Finalize();
}
