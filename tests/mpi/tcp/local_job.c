/* A job on one host opens no network socket. */
/* test: ranks=1,3 abis=standard skip=tcp,hosts,budget */
#include "sockets.h"

int main(void) {
    int before = count_tcp_sockets();
    test_start();
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_EQUAL(count_tcp_sockets(), before);
    return test_finish();
}
