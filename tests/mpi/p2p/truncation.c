/* A message too long for its receive is an error that overruns nothing and disturbs nothing. */
/* test: ranks=1,2 */
#include "messages.h"

static const int SIZES[] = {1, 9, 3000, 300000};

static void truncate_one(int bytes, int capacity, bool posted_first) {
    MPI_Request send, receive;
    MPI_Status status;
    unsigned char *data = make_message(bytes, 1), *room = make_room(capacity);
    if (posted_first) MPI_Irecv(room, capacity, MPI_BYTE, previous_rank(), 1, WORLD, &receive);
    MPI_Barrier(WORLD);
    MPI_Isend(data, bytes, MPI_BYTE, next_rank(), 1, WORLD, &send);
    if (posted_first) {
        CHECK_CLASS(MPI_Wait(&receive, &status), MPI_ERR_TRUNCATE);
    } else {
        MPI_Probe(previous_rank(), 1, WORLD, &status);
        CHECK_CLASS(MPI_Recv(room, capacity, MPI_BYTE, previous_rank(), 1, WORLD, &status),
                    MPI_ERR_TRUNCATE);
    }
    CHECK(status.MPI_SOURCE == previous_rank() && status.MPI_TAG == 1);
    check_guard(room + capacity);
    CHECK_CLASS(MPI_Wait(&send, MPI_STATUS_IGNORE), MPI_SUCCESS);

    MPI_Isend(data, bytes, MPI_BYTE, next_rank(), 1, WORLD, &send);
    receive_message(bytes, 1, previous_rank(), 1);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    free(data);
    free(room);
}

static void the_next_message_arrives_whole(void) {
    for (int i = 0; i < 2 * LENGTH(SIZES); i++) {
        int bytes = SIZES[i / 2];
        truncate_one(bytes, 0, i % 2);
        truncate_one(bytes, bytes / 2, i % 2);
        truncate_one(bytes, bytes - 1, i % 2);
    }
}

static void waiting_for_all_says_which_one_failed(void) {
    int pair[2] = {1, 2}, rooms[2][2];
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Irecv(rooms[0], 2, MPI_INT, previous_rank(), 2, WORLD, &requests[0]);
    MPI_Irecv(rooms[1], 1, MPI_INT, previous_rank(), 2, WORLD, &requests[1]);
    for (int i = 0; i < 2; i++) MPI_Ssend(pair, 2, MPI_INT, next_rank(), 2, WORLD);
    CHECK_CLASS(MPI_Waitall(2, requests, statuses), MPI_ERR_IN_STATUS);
    CHECK_CLASS(statuses[0].MPI_ERROR, MPI_SUCCESS);
    CHECK_CLASS(statuses[1].MPI_ERROR, MPI_ERR_TRUNCATE);
}

static void a_matched_receive_can_be_too_short(void) {
    int pair[2] = {1, 2}, room[2] = {0, 0};
    MPI_Request send;
    MPI_Message message;
    MPI_Isend(pair, 2, MPI_INT, next_rank(), 3, WORLD, &send);
    MPI_Mprobe(previous_rank(), 3, WORLD, &message, MPI_STATUS_IGNORE);
    CHECK_CLASS(MPI_Mrecv(room, 1, MPI_INT, &message, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE);
    CHECK_EQUAL(room[1], 0);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
}

int main(void) {
    test_start();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    RUN(the_next_message_arrives_whole);
    RUN(waiting_for_all_says_which_one_failed);
    RUN(a_matched_receive_can_be_too_short);
    return test_finish();
}
