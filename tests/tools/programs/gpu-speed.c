/* Usage: gpu-speed cuda|rocm [LONGEST]
 *
 * On two ranks, times a message between GPUs beside one between hosts and the driver's own copy. */
#include "tools/programs/gpu.h"

static double ping_pong(void *memory, int bytes, int rounds) {
    double start = 0;
    for (int round = -2; round < rounds; round++) {
        if (!round) start = MPI_Wtime();
        if (!rank) MPI_Send(memory, bytes, MPI_BYTE, 1, 0, WORLD);
        MPI_Recv(memory, bytes, MPI_BYTE, !rank, 0, WORLD, MPI_STATUS_IGNORE);
        if (rank) MPI_Send(memory, bytes, MPI_BYTE, 0, 0, WORLD);
    }
    return (MPI_Wtime() - start) / rounds / 2;
}

int main(int argc, char **argv) {
    if (argc < 2) return 2;
    test_start();
    CHECK_EQUAL(size, 2);
    load_driver(argv[1]);
    start_driver();
    long longest = argv[2] ? strtol(argv[2], NULL, 10) : 128 << 20;
    void *device = allocate(PLAIN, (size_t)longest), *pinned = allocate(PINNED, (size_t)longest);
    if (!rank)
        printf("%10s %12s %12s %12s %8s %8s\n", "bytes", "GPU us", "host us", "copy us", "GB/s",
               "ratio");
    for (long bytes = 8; bytes <= longest; bytes *= 8) {
        int rounds = bytes < 1 << 20 ? 200 : 10;
        double gpu = ping_pong(device, (int)bytes, rounds),
               host = ping_pong(pinned, (int)bytes, rounds), start = MPI_Wtime();
        for (int round = 0; !rank && round < rounds; round++) copy(pinned, device, (size_t)bytes);
        double bare = (MPI_Wtime() - start) / rounds;
        if (!rank)
            printf("%10ld %12.2f %12.2f %12.2f %8.2f %8.2f\n", bytes, gpu * 1e6, host * 1e6,
                   bare * 1e6, (double)bytes / gpu / 1e9, gpu / (host > bare ? host : bare));
    }
    release(PINNED, pinned);
    release(PLAIN, device);
    return test_finish();
}
