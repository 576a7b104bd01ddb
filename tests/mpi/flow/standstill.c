/* Programs that count on buffering do not wait for ranks that have no part in their standstill,
 * nor for ever for threads and loops that might have. */
/* test: ranks=4 abis=standard settings=flow_budget=64k,on_deadlock=ignore */
#include "mpi/p2p/messages.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum { MESSAGES = 3000, BULK = 1, LAST = 2 };

static MPI_Comm pair;

static void send_bulk(MPI_Comm comm) {
    for (int i = 0; i < MESSAGES; i++) MPI_Send(&i, 1, MPI_INT, !rank, BULK, comm);
}

static void receive_bulk(MPI_Comm comm) {
    for (int i = 0, value; i < MESSAGES; i++) {
        MPI_Recv(&value, 1, MPI_INT, !rank, BULK, comm, MPI_STATUS_IGNORE);
        CHECK_EQUAL(value, i);
    }
}

/* Ranks 2 and 3 are never still until rank 0 lets them go. */
static void beside_busy_ranks(void (*standstill)(void)) {
    if (rank < 2) standstill();
    if (rank == 0) send_signal(2);
    for (int done = rank < 2; !done;) {
        if (rank == 2) done = is_waiting(0, SIGNAL_TAG);
        if (rank == 2) MPI_Ssend(&done, 1, MPI_INT, 3, BULK, WORLD);
        if (rank == 3) done = receive_int(2, BULK);
    }
    if (rank == 2) await_signal(0);
}

static void swap(void) {
    send_bulk(WORLD);
    receive_bulk(WORLD);
}

static void barrier_first(void) {
    if (rank == 1) send_bulk(WORLD);
    MPI_Barrier(pair);
    if (rank == 0) receive_bulk(WORLD);
}

static void wildcard_first(void) {
    if (rank == 1) send_bulk(pair), MPI_Send(NULL, 0, MPI_INT, 0, LAST, pair);
    if (rank == 1) return;
    MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, LAST, pair, MPI_STATUS_IGNORE);
    receive_bulk(pair);
}

static void poll_for_last(void (*between)(void)) {
    if (rank == 1) send_bulk(pair), MPI_Send(NULL, 0, MPI_INT, 0, LAST, pair);
    if (rank == 1) return;
    for (int found = false; !found; between())
        MPI_Iprobe(MPI_ANY_SOURCE, LAST, pair, &found, MPI_STATUS_IGNORE);
    MPI_Recv(NULL, 0, MPI_INT, 1, LAST, pair, MPI_STATUS_IGNORE);
    receive_bulk(pair);
}

static void nap(void) {
    usleep(2000);
}

static void compute(void) {
    for (double until = MPI_Wtime() + 0.002; MPI_Wtime() < until;) continue;
}

static void poll_and_nap(void) {
    poll_for_last(nap);
}

static void poll_and_compute(void) {
    poll_for_last(compute);
}

static void *tick(void *stop) {
    while (!*(atomic_bool *)stop) nap();
    return NULL;
}

static void swap_beside_a_timer(void) {
    pthread_t timer;
    atomic_bool stop = false;
    pthread_create(&timer, NULL, tick, &stop);
    swap();
    stop = true;
    pthread_join(timer, NULL);
}

static void in_each_way(void) {
    void (*const ways[])(void) = {swap,         barrier_first,    wildcard_first,
                                  poll_and_nap, poll_and_compute, swap_beside_a_timer};
    for (int i = 0; i < LENGTH(ways); i++) beside_busy_ranks(ways[i]);
}

int main(void) {
    test_start_threads(MPI_THREAD_MULTIPLE);
    MPI_Comm_split(WORLD, rank < 2, rank, &pair);
    RUN(in_each_way);
    MPI_Comm_free(&pair);
    return test_finish();
}
