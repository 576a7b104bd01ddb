/* A probe describes the message that a receive would get, and a matched probe takes it. */
/* test: ranks=1,3 */
#include "messages.h"

enum { MESSAGES = LENGTH(SOME_SIZES) };

static unsigned char *data[MESSAGES];
static MPI_Request sends[MESSAGES];

/* The nth message has tag n. */
static void start_sends(void) {
    for (int i = 0; i < MESSAGES; i++)
        MPI_Issend(data[i], SOME_SIZES[i], MPI_BYTE, next_rank(), i, WORLD, &sends[i]);
}

static void finish_sends(void) {
    MPI_Waitall(MESSAGES, sends, MPI_STATUSES_IGNORE);
    CHECK(!is_waiting(MPI_ANY_SOURCE, MPI_ANY_TAG));
}

static void check_describes(const MPI_Status *status, int message) {
    check_status(status, previous_rank(), message, SOME_SIZES[message]);
}

static void probing_leaves_messages_in_their_order(void) {
    MPI_Status status;
    start_sends();
    for (int i = MESSAGES - 1; i >= 0; i--) {
        for (int found = 0; !found;) MPI_Iprobe(MPI_ANY_SOURCE, i, WORLD, &found, &status);
        check_describes(&status, i);
        MPI_Probe(previous_rank(), i, WORLD, &status);
        check_describes(&status, i);
    }
    CHECK(!is_waiting(MPI_ANY_SOURCE, MESSAGES));
    for (int i = 0; i < MESSAGES; i++) {
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
        check_describes(&status, i);
        receive_message(SOME_SIZES[i], i, previous_rank(), i);
    }
    finish_sends();
}

static void receive_matched(MPI_Message *message, int index, bool blocking) {
    MPI_Status status;
    MPI_Request request;
    int bytes = SOME_SIZES[index];
    unsigned char *room = make_room(bytes);
    if (blocking) {
        MPI_Mrecv(room, bytes, MPI_BYTE, message, &status);
    } else {
        MPI_Imrecv(room, bytes, MPI_BYTE, message, &request);
        MPI_Wait(&request, &status);
    }
    CHECK(*message == MPI_MESSAGE_NULL);
    check_describes(&status, index);
    check_message(room, bytes, index);
    free(room);
}

static void take_all_then_receive_backwards(bool blocking) {
    MPI_Message messages[MESSAGES];
    MPI_Status status;
    start_sends();
    for (int i = 0; i < MESSAGES; i++) {
        if (blocking) MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &messages[i], &status);
        for (int found = blocking; !found;)
            MPI_Improbe(previous_rank(), MPI_ANY_TAG, WORLD, &found, &messages[i], &status);
        check_describes(&status, i);
        CHECK(!is_waiting(MPI_ANY_SOURCE, i));
    }
    for (int i = MESSAGES - 1; i >= 0; i--) receive_matched(&messages[i], i, blocking);
    finish_sends();
}

static void a_matched_probe_hides_its_message(void) {
    take_all_then_receive_backwards(true);
}

static void so_does_a_nonblocking_one(void) {
    take_all_then_receive_backwards(false);
}

static void a_probe_does_not_see_what_a_posted_receive_gets(void) {
    MPI_Request request;
    MPI_Status status;
    MPI_Irecv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
    start_sends();
    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
    check_describes(&status, 1);
    MPI_Wait(&request, &status);
    check_describes(&status, 0);
    for (int i = 1; i < MESSAGES; i++) receive_message(SOME_SIZES[i], i, previous_rank(), i);
    finish_sends();
}

static void the_null_process_always_has_a_message(void) {
    MPI_Status status;
    MPI_Message message;
    MPI_Probe(MPI_PROC_NULL, 1, WORLD, &status);
    check_status(&status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
    CHECK(is_waiting(MPI_PROC_NULL, 1));
    MPI_Mprobe(MPI_PROC_NULL, 1, WORLD, &message, &status);
    CHECK(message == MPI_MESSAGE_NO_PROC);
    MPI_Mrecv(NULL, 0, MPI_INT, &message, &status);
    check_status(&status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
    CHECK(message == MPI_MESSAGE_NULL);
}

static void a_count_is_undefined_for_part_of_an_element(void) {
    MPI_Status status;
    MPI_Datatype pair;
    int values[3] = {1, 2, 3}, room[4], count;
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    MPI_Sendrecv(values, 3, MPI_INT, next_rank(), 0, room, 2, pair, previous_rank(), 0, WORLD,
                 &status);
    MPI_Get_count(&status, pair, &count);
    CHECK_EQUAL(count, MPI_UNDEFINED);
    MPI_Get_elements(&status, pair, &count);
    CHECK_EQUAL(count, 3);
    MPI_Type_free(&pair);
}

int main(void) {
    test_start();
    for (int i = 0; i < MESSAGES; i++) data[i] = make_message(SOME_SIZES[i], i);
    RUN(probing_leaves_messages_in_their_order);
    RUN(a_matched_probe_hides_its_message);
    RUN(so_does_a_nonblocking_one);
    RUN(a_probe_does_not_see_what_a_posted_receive_gets);
    RUN(the_null_process_always_has_a_message);
    RUN(a_count_is_undefined_for_part_of_an_element);
    for (int i = 0; i < MESSAGES; i++) free(data[i]);
    return test_finish();
}
