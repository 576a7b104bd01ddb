/* Revoking a communicator ends whatever its members wait for, and they can make a new one. */
/* test: ranks=4 abis=mpich */
#include "mpi/coll/ways.h"
#include "mpi/levels.h"

#include <unistd.h>

enum { LONG_COUNT = 100000 };

static int data[LONG_COUNT];

static int receive(MPI_Comm comm) {
    return MPI_Recv(data, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE);
}

static int send_long(MPI_Comm comm) {
    return MPI_Send(data, LONG_COUNT, MPI_INT, 0, 1, comm);
}

/* In these two, only the send can fail. */
static int exchange(MPI_Comm comm) {
    return MPI_Sendrecv(data, LONG_COUNT, MPI_INT, 0, 1, NULL, 0, MPI_INT, MPI_PROC_NULL, 0, comm,
                        MPI_STATUS_IGNORE);
}

static int exchange_in_place(MPI_Comm comm) {
    return MPI_Sendrecv_replace(data, LONG_COUNT, MPI_INT, 0, 1, MPI_PROC_NULL, 0, comm,
                                MPI_STATUS_IGNORE);
}

static int probe(MPI_Comm comm) {
    return MPI_Probe(0, 0, comm, MPI_STATUS_IGNORE);
}

static int claim(MPI_Comm comm) {
    MPI_Message message;
    return MPI_Mprobe(0, 0, comm, &message, MPI_STATUS_IGNORE);
}

static int reduce(MPI_Comm comm) {
    return MPI_Allreduce(&rank, data, 1, MPI_INT, MPI_SUM, comm);
}

static int reduce_in_passes(MPI_Comm comm) {
    static int vector[3 << 20], sums[LENGTH(vector)];
    MPI_Request first, second;
    MPI_Iallreduce(vector, sums, LENGTH(vector), MPI_INT, MPI_SUM, comm, &first);
    MPI_Ibarrier(comm, &second);
    CHECK_CLASS(MPI_Wait(&second, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
    return MPI_Wait(&first, MPI_STATUS_IGNORE);
}

static int queue_barriers(MPI_Comm comm) {
    MPI_Request first, second;
    MPI_Ibarrier(comm, &first);
    MPI_Ibarrier(comm, &second);
    CHECK_CLASS(MPI_Wait(&second, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
    return MPI_Wait(&first, MPI_STATUS_IGNORE);
}

static int restart_a_receive(MPI_Comm comm) {
    MPI_Request request;
    int error = MPI_Recv_init(data, 1, MPI_INT, 0, 0, comm, &request);
    if (error) return error;
    CHECK_CLASS(MPI_Start(&request), MPI_SUCCESS);
    CHECK_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
    CHECK_CLASS(MPI_Start(&request), MPI_SUCCESS);
    error = MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    return error;
}

static void recover_and_free(MPI_Comm comm, int members) {
    MPI_Comm shrunk;
    int flag = rank < 2 ? 0xf0 | 1 << rank : 0xff, one = 1, total;
    MPI_Request request;
    CHECK_CLASS(MPI_Irecv(data, 1, MPI_INT, 0, 0, comm, &request), MPI_SUCCESS);
    CHECK_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
    CHECK_CLASS(MPI_Barrier(comm), MPIX_ERR_REVOKED);
    CHECK_CLASS(MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, comm), MPIX_ERR_REVOKED);
    CHECK_CLASS(MPIX_Comm_agree(comm, &flag), MPI_SUCCESS);
    CHECK_EQUAL(flag, members == size ? 0xf0 : 0xf0 | 1 << !(rank % 2));
    CHECK_CLASS(MPIX_Comm_shrink(comm, &shrunk), MPI_SUCCESS);
    MPI_Comm_free(&comm);
    CHECK_CLASS(MPI_Allreduce(&one, &total, 1, MPI_INT, MPI_SUM, shrunk), MPI_SUCCESS);
    CHECK_EQUAL(total, members);
    MPI_Comm_free(&shrunk);
}

/* On a cold communicator, word may come before a member has made it. */
static void interrupt_each(MPI_Comm parent, int members) {
    int (*const waits[])(MPI_Comm) = {
        receive, send_long, exchange,       exchange_in_place, probe,
        claim,   reduce,    queue_barriers, restart_a_receive, reduce_in_passes};
    for (int turn = 0; turn < 2 * LENGTH(waits); turn++) {
        bool warm = turn % 2;
        MPI_Comm comm = duplicate(parent, warm);
        for (int i = 0; warm && i < WARM_UP; i++) {
            MPI_Ibarrier(comm, &form_request);
            finish_form(MPI_SUCCESS);
        }
        if (warm) MPI_Barrier(MPI_COMM_WORLD);
        if (warm && rank == 0) usleep(3000);
        /* In an intercommunicator, rank 0's own group does not wait for it to contribute. */
        if (rank == 0) MPIX_Comm_revoke(comm);
        CHECK_CLASS((members < size && rank == 2 ? receive : waits[turn / 2])(comm),
                    MPIX_ERR_REVOKED);
        recover_and_free(comm, members);
    }
}

static void within_a_group(void) {
    interrupt_each(MPI_COMM_WORLD, size);
}

static void between_groups(void) {
    MPI_Comm half, inter;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, !(rank % 2), 0, &inter);
    interrupt_each(inter, size / 2);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
}

static void stored_messages_are_dropped(void) {
    MPI_Comm comm = duplicate(MPI_COMM_WORLD, false);
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 1) MPI_Isend(data, 1, MPI_INT, 0, 1, comm, &request);
    if (rank == 0) MPI_Probe(1, 1, comm, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) MPIX_Comm_revoke(comm);
    /* The others are silent until they hear from rank 0 again. */
    if (rank == 0) CHECK_EQUAL(read_level("unexpected_messages"), 0);
    for (int other = 1; other < size; other++) {
        if (rank == 0) MPI_Send(NULL, 0, MPI_INT, other, 0, MPI_COMM_WORLD);
        if (rank == other) MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_free(&comm);
}

static void nobody_has_failed(void) {
    MPI_Group failed;
    CHECK_CLASS(MPIX_Comm_failure_ack(MPI_COMM_WORLD), MPI_SUCCESS);
    MPIX_Comm_failure_get_acked(MPI_COMM_WORLD, &failed);
    CHECK(failed == MPI_GROUP_EMPTY);
}

int main(void) {
    test_start();
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    RUN(within_a_group);
    RUN(between_groups);
    RUN(stored_messages_are_dropped);
    RUN(nobody_has_failed);
    if (rank == 0) MPIX_Comm_revoke(MPI_COMM_WORLD);
    CHECK_CLASS(receive(MPI_COMM_WORLD), MPIX_ERR_REVOKED);
    return test_finish();
}
