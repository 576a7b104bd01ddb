/* Programs that count on buffering finish, however the receiver comes to wait for the sender. */
/* test: ranks=4 settings=flow_budget=64k abis=standard */
#include "mpi/check.h"

enum { MESSAGES = 3000, BULK = 1, LAST = 2, BEAT = 3 };

static void send_bulk(void) {
    for (int value = 0; value < MESSAGES; value++)
        MPI_Send(&value, 1, MPI_INT, 0, BULK, MPI_COMM_WORLD);
}

static void receive_bulk(void) {
    for (int expected = 0, value; expected < MESSAGES; expected++) {
        MPI_Recv(&value, 1, MPI_INT, 1, BULK, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK_EQUAL(value, expected);
    }
}

static void send_last(int dest) {
    MPI_Send(NULL, 0, MPI_INT, dest, LAST, MPI_COMM_WORLD);
}

static void receive_last(int source) {
    MPI_Recv(NULL, 0, MPI_INT, source, LAST, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void receiver_is_in_a_barrier(void) {
    if (rank == 1) send_bulk();
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) receive_bulk();
}

static void receiver_waits_through_other_ranks(void) {
    if (rank == 1)
        send_bulk();
    else
        receive_last((rank + size - 1) % size);
    if (rank == 0)
        receive_bulk();
    else
        send_last((rank + 1) % size);
}

static void sender_tests_each_send(void) {
    for (int value = 0; rank == 1 && value < MESSAGES; value++) {
        MPI_Request request;
        MPI_Isend(&value, 1, MPI_INT, 0, BULK, MPI_COMM_WORLD, &request);
        for (int done = 0; !done;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
    if (rank == 1) send_last(0);
    if (rank != 0) return;
    receive_last(MPI_ANY_SOURCE);
    receive_bulk();
}

static void receiver_keeps_busy_meanwhile(void) {
    int found = rank != 0 && rank != 2;
    if (rank == 1) send_bulk(), send_last(0);
    while (!found) {
        if (rank == 2) {
            MPI_Recv(&found, 1, MPI_INT, 0, BEAT, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            continue;
        }
        MPI_Iprobe(1, LAST, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
        MPI_Ssend(&found, 1, MPI_INT, 2, BEAT, MPI_COMM_WORLD);
    }
    if (rank == 0) receive_last(1), receive_bulk();
}

static void a_rank_floods_itself(void) {
    if (rank != 0) return;
    for (int value = 0; value < MESSAGES; value++)
        MPI_Send(&value, 1, MPI_INT, 0, BULK, MPI_COMM_SELF);
    for (int expected = 0, value; expected < MESSAGES; expected++) {
        MPI_Recv(&value, 1, MPI_INT, 0, MPI_ANY_TAG, MPI_COMM_SELF, MPI_STATUS_IGNORE);
        CHECK_EQUAL(value, expected);
    }
}

int main(void) {
    test_start();
    RUN(receiver_is_in_a_barrier);
    RUN(receiver_waits_through_other_ranks);
    RUN(sender_tests_each_send);
    RUN(receiver_keeps_busy_meanwhile);
    RUN(a_rank_floods_itself);
    if (rank == 1) send_bulk(); /* Never received, which must not stop the job from ending. */
    return test_finish();
}
