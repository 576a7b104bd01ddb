#include <cstdio>
#include <mpi.h>

int main() {
    int size;
    MPI_Init(nullptr, nullptr);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    std::printf("MPI %d of %d\n", MPI_VERSION, size);
    return MPI_Finalize();
}
