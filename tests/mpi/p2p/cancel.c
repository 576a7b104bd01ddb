/* Either the cancelling or the communication succeeds, never both. */
#include "messages.h"

static bool cancel(MPI_Request *request) {
    MPI_Status status;
    MPI_Cancel(request);
    MPI_Wait(request, &status);
    return was_cancelled(&status);
}

static void cancelled_receives_leave_the_messages_to_the_others(void) {
    enum { RECEIVES = 100 };
    MPI_Request requests[RECEIVES];
    int values[RECEIVES];
    for (int i = 0; i < RECEIVES; i++) {
        values[i] = -1;
        MPI_Irecv(&values[i], 1, MPI_INT, i % 3 ? !rank : MPI_ANY_SOURCE, i % 5 ? 1 : MPI_ANY_TAG,
                  WORLD, &requests[i]);
    }
    for (int i = 0; i < RECEIVES; i += 2) CHECK(cancel(&requests[i]));
    MPI_Barrier(WORLD);
    for (int i = 1; i < RECEIVES; i += 2) send_int(i, !rank, 1);
    MPI_Waitall(RECEIVES, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < RECEIVES; i++) CHECK_EQUAL(values[i], i % 2 ? i : -1);
}

static void a_matched_receive_is_too_late_to_cancel(void) {
    int value = 0;
    MPI_Request request;
    MPI_Irecv(&value, 1, MPI_INT, !rank, 2, WORLD, &request);
    MPI_Ssend(&(int){9}, 1, MPI_INT, !rank, 2, WORLD);
    MPI_Barrier(WORLD);
    CHECK(!cancel(&request));
    CHECK_EQUAL(value, 9);
}

static void a_cancelled_persistent_receive_starts_again(void) {
    int value = 0;
    MPI_Request request;
    MPI_Status status;
    MPI_Recv_init(&value, 1, MPI_INT, !rank, 3, WORLD, &request);
    MPI_Start(&request);
    CHECK(cancel(&request));
    MPI_Barrier(WORLD);
    MPI_Start(&request);
    send_int(9, !rank, 3);
    MPI_Wait(&request, &status);
    CHECK(value == 9 && !was_cancelled(&status));
    MPI_Request_free(&request);
}

static void cancelling_in_a_race_with_arrival_loses_nothing(void) {
    for (int i = 0; i < 200; i++) {
        int bytes = SOME_SIZES[i % LENGTH(SOME_SIZES)];
        if (rank == 1) {
            send_message(bytes, i, 0, 4);
            continue;
        }
        MPI_Request request;
        unsigned char *room = make_room(bytes);
        MPI_Irecv(room, bytes, MPI_BYTE, 1, 4, WORLD, &request);
        for (int turns = 0; turns < i % 3; turns++) CHECK(!is_waiting(1, 5));
        if (cancel(&request)) {
            check_guard(room);
            receive_message(bytes, i, 1, 4);
        } else {
            check_message(room, bytes, i);
        }
        free(room);
    }
}

static void a_send_is_delivered_unless_it_says_it_was_cancelled(void) {
    for (int i = 0; i < LENGTH(SOME_SIZES); i++) {
        int bytes = SOME_SIZES[i];
        unsigned char *data = make_message(bytes, i), *room = make_room(bytes);
        MPI_Request send, receive;
        MPI_Irecv(room, bytes, MPI_BYTE, !rank, 10 + i, WORLD, &receive);
        MPI_Isend(data, bytes, MPI_BYTE, !rank, 10 + i, WORLD, &send);
        int cancelled = cancel(&send);
        MPI_Sendrecv_replace(&cancelled, 1, MPI_INT, !rank, 6, !rank, 6, WORLD, MPI_STATUS_IGNORE);
        if (cancelled) CHECK(cancel(&receive));
        MPI_Wait(&receive, MPI_STATUS_IGNORE);
        if (!cancelled) check_message(room, bytes, i);
        free(data);
        free(room);
    }
}

int main(void) {
    test_start();
    RUN(cancelled_receives_leave_the_messages_to_the_others);
    RUN(a_matched_receive_is_too_late_to_cancel);
    RUN(a_cancelled_persistent_receive_starts_again);
    RUN(cancelling_in_a_race_with_arrival_loses_nothing);
    RUN(a_send_is_delivered_unless_it_says_it_was_cancelled);
    return test_finish();
}
