/* Persistent requests start afresh each time, and are harmless while inactive. */
/* test: ranks=1,3 */
#include "messages.h"

static void each_start_sends_the_present_contents(void) {
    for (int i = 0; i < LENGTH(SOME_SIZES); i++) {
        int bytes = SOME_SIZES[i];
        unsigned char *data = make_room(bytes), *room = make_room(bytes);
        MPI_Request requests[2];
        MPI_Status statuses[2];
        MPI_Recv_init(room, bytes, MPI_BYTE, previous_rank(), i, WORLD, &requests[0]);
        MPI_Send_init(data, bytes, MPI_BYTE, next_rank(), i, WORLD, &requests[1]);
        for (int round = 0; round < 10; round++) {
            fill_message(data, bytes, round);
            MPI_Startall(2, requests);
            MPI_Waitall(2, requests, statuses);
            check_status(&statuses[0], previous_rank(), i, bytes);
            check_message(room, bytes, round);
        }
        MPI_Request_free(&requests[0]);
        MPI_Request_free(&requests[1]);
        free(data);
        free(room);
    }
}

static void wildcards_stay_wild(void) {
    int value;
    MPI_Request receive, send;
    MPI_Status status;
    MPI_Recv_init(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &receive);
    for (int distance = 0; distance < size; distance++) {
        int source = (rank + size - distance) % size;
        MPI_Isend(&rank, 1, MPI_INT, (rank + distance) % size, distance, WORLD, &send);
        MPI_Start(&receive);
        MPI_Wait(&receive, &status);
        check_status(&status, source, distance, sizeof value);
        CHECK_EQUAL(value, source);
        MPI_Wait(&send, MPI_STATUS_IGNORE);
        MPI_Barrier(WORLD);
    }
    MPI_Request_free(&receive);
}

static void an_inactive_request_counts_as_null(void) {
    int value, index, count;
    MPI_Request request;
    MPI_Status status;
    MPI_Recv_init(&value, 1, MPI_INT, 0, 0, WORLD, &request);
    MPI_Wait(&request, &status);
    check_empty_status(&status);
    CHECK(is_complete(&request));
    MPI_Waitany(1, &request, &index, &status);
    CHECK_EQUAL(index, MPI_UNDEFINED);
    MPI_Waitsome(1, &request, &count, &index, &status);
    CHECK_EQUAL(count, MPI_UNDEFINED);
    CHECK(request != MPI_REQUEST_NULL);
    MPI_Request_free(&request);
    CHECK(request == MPI_REQUEST_NULL);
}

static void a_request_outlives_its_datatype_and_communicator(void) {
    int values[3] = {1, 2, 3}, room[3] = {0};
    MPI_Comm comm;
    MPI_Datatype ends;
    MPI_Request requests[2];
    MPI_Comm_dup(WORLD, &comm);
    MPI_Type_vector(2, 1, 2, MPI_INT, &ends);
    MPI_Type_commit(&ends);
    MPI_Recv_init(room, 1, ends, previous_rank(), 0, comm, &requests[0]);
    MPI_Ssend_init(values, 1, ends, next_rank(), 0, comm, &requests[1]);
    MPI_Type_free(&ends);
    MPI_Comm_free(&comm);
    for (values[2] = 0; values[2] < 3; values[2]++) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        CHECK(room[0] == 1 && room[1] == 0 && room[2] == values[2]);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

static void a_send_that_is_freed_while_active_still_arrives(void) {
    for (int i = 0; i < 2 * LENGTH(SOME_SIZES); i++) {
        int bytes = SOME_SIZES[i / 2];
        unsigned char *data = make_message(bytes, i);
        MPI_Request request;
        (i % 2 ? MPI_Send_init : MPI_Isend)(data, bytes, MPI_BYTE, next_rank(), 0, WORLD, &request);
        if (i % 2) MPI_Start(&request);
        MPI_Request_free(&request);
        receive_message(bytes, i, previous_rank(), 0);
        MPI_Barrier(WORLD);
        free(data);
    }
}

int main(void) {
    test_start();
    RUN(each_start_sends_the_present_contents);
    RUN(wildcards_stay_wild);
    RUN(an_inactive_request_counts_as_null);
    RUN(a_request_outlives_its_datatype_and_communicator);
    RUN(a_send_that_is_freed_while_active_still_arrives);
    return test_finish();
}
