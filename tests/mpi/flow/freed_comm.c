/* Messages for a freed or revoked communicator are dropped, whether they come before or after. */
/* test: abis=standard skip=budget */
#include "mpi/levels.h"
#include "mpi/p2p/messages.h"

enum { ROUNDS = 200 };

static void send_some(MPI_Comm comm) {
    static char data[20000];
    for (int bytes = 0; bytes <= (int)sizeof data; bytes += 5000)
        MPI_Send(data, bytes, MPI_CHAR, 0, bytes, comm);
}

/* A link keeps order, so all that was sent has arrived. */
static void check_none_is_stored(void) {
    if (rank == 1) send_signal(0);
    if (rank == 1) await_signal(0);
    if (rank == 1) return;
    await_signal(1);
    CHECK_EQUAL(read_level("unexpected_messages"), 0);
    send_signal(1);
}

static void freed_after_they_came(void) {
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Comm comm;
        MPI_Comm_dup(WORLD, &comm);
        if (rank == 1) send_some(comm), send_signal(0);
        if (rank == 0) await_signal(1);
        MPI_Comm_free(&comm);
    }
    check_none_is_stored();
}

static void freed_long_before_they_come(void) {
    static MPI_Comm comms[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Comm_dup(WORLD, &comms[round]);
        if (rank == 0) MPI_Comm_free(&comms[round]);
    }
    MPI_Barrier(WORLD);
    for (int round = 0; rank == 1 && round < ROUNDS; round++) {
        send_some(comms[round]);
        MPI_Comm_free(&comms[round]);
    }
    check_none_is_stored();
}

static void a_send_can_still_be_cancelled(void) {
    MPI_Comm comm;
    MPI_Request request;
    MPI_Status status;
    MPI_Comm_dup(WORLD, &comm);
    if (rank == 1) MPI_Issend(NULL, 0, MPI_INT, 0, 0, comm, &request);
    MPI_Barrier(WORLD);
    MPI_Comm_free(&comm);
    MPI_Barrier(WORLD);
    if (rank == 1) {
        MPI_Cancel(&request);
        MPI_Wait(&request, &status);
        CHECK(was_cancelled(&status));
    }
    check_none_is_stored();
}

static void a_pending_receive_keeps_it_alive(void) {
    MPI_Comm comm;
    MPI_Request request;
    int value = rank;
    MPI_Comm_dup(WORLD, &comm);
    if (rank == 0) MPI_Irecv(&value, 1, MPI_INT, 1, 0, comm, &request), MPI_Comm_free(&comm);
    MPI_Barrier(WORLD);
    if (rank == 0) MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == 1) MPI_Send(&value, 1, MPI_INT, 0, 0, comm), MPI_Comm_free(&comm);
    CHECK_EQUAL(value, 1);
}

int main(void) {
    test_start();
    RUN(freed_after_they_came);
    RUN(freed_long_before_they_come);
    RUN(a_send_can_still_be_cancelled);
    RUN(a_pending_receive_keeps_it_alive);
    return test_finish();
}
