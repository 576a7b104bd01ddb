/* Usage: halo direct|spread, on hosts of two ranks. Each rank passes data to its like on the next
 * host. With `direct`, its own sockets carry that and no more. With `spread`, every rank's carry
 * some. */
#include "mpi/check.h"

#include <linux/tcp.h>
#include <netinet/in.h>

enum { BYTES = 1 << 20, PER_HOST = 2, MOST_DESCRIPTORS = 256 };

int main(int count, char **arguments) {
    static char out[BYTES], in[BYTES];
    test_start();
    MPI_Sendrecv(out, BYTES, MPI_CHAR, (rank + PER_HOST) % size, 0, in, BYTES, MPI_CHAR,
                 (rank + size - PER_HOST) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    uint64_t received = 0;
    for (int descriptor = 0; descriptor < MOST_DESCRIPTORS; descriptor++) {
        struct tcp_info info;
        if (!getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}))
            received += info.tcpi_bytes_received;
    }
    CHECK(count == 2 && received >= BYTES);
    CHECK(strcmp(arguments[1], "direct") != 0 || received < BYTES + BYTES / 8);
    return test_finish();
}
