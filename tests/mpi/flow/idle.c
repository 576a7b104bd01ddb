/* Ranks that wait for a sleeping rank sleep too. */
/* test: ranks=4 abis=standard */
#include "mpi/p2p/messages.h"

#include <time.h>
#include <unistd.h>

enum { NAP_MICROSECONDS = 500000, ALLOWED_PERCENT = 2 };

static void check_idles_in(void (*wait_for_rank_0)(void)) {
    wait_for_rank_0(); /* Makes the connections. */
    MPI_Barrier(WORLD);
    clock_t began = clock();
    if (rank == 0) usleep(NAP_MICROSECONDS);
    wait_for_rank_0();
    double used_microseconds = 1e6 * (double)(clock() - began) / CLOCKS_PER_SEC;
    CHECK(100 * used_microseconds <= ALLOWED_PERCENT * NAP_MICROSECONDS);
}

static void broadcast(void) {
    int value = rank == 0 ? 42 : 0;
    MPI_Bcast(&value, 1, MPI_INT, 0, WORLD);
    CHECK_EQUAL(value, 42);
}

static void receive_probe_and_send(void) {
    if (rank == 0) {
        send_signal(1);
        send_signal(2);
        await_signal(3);
    }
    if (rank == 2) MPI_Probe(MPI_ANY_SOURCE, SIGNAL_TAG, WORLD, MPI_STATUS_IGNORE);
    if (rank == 1 || rank == 2) await_signal(0);
    if (rank == 3) MPI_Ssend(&rank, 1, MPI_INT, 0, SIGNAL_TAG, WORLD);
}

int main(void) {
    test_start();
    check_idles_in(broadcast);
    check_idles_in(receive_probe_and_send);
    return test_finish();
}
