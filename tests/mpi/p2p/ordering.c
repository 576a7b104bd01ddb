/* Matching follows the standard's order, with and without wildcards. */
/* test: ranks=2,4 */
#include "messages.h"

enum { MESSAGES = 40 };

static void small_messages_do_not_overtake_large_ones(void) {
    MPI_Request requests[MESSAGES];
    unsigned char *data[MESSAGES];
    for (int i = 0; i < MESSAGES; i++) {
        int bytes = SOME_SIZES[(MESSAGES - i) % LENGTH(SOME_SIZES)];
        data[i] = make_message(bytes, i);
        MPI_Isend(data[i], bytes, MPI_BYTE, next_rank(), 1, WORLD, &requests[i]);
    }
    for (int i = 0; i < MESSAGES; i++)
        receive_message(SOME_SIZES[(MESSAGES - i) % LENGTH(SOME_SIZES)], i, previous_rank(), 1);
    MPI_Waitall(MESSAGES, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < MESSAGES; i++) free(data[i]);
}

static void the_oldest_posted_receive_wins_whatever_its_wildcards(void) {
    MPI_Request requests[MESSAGES];
    int values[MESSAGES];
    for (int i = 0; i < MESSAGES; i++)
        MPI_Irecv(&values[i], 1, MPI_INT, i % 3 ? previous_rank() : MPI_ANY_SOURCE,
                  i % 4 ? 2 : MPI_ANY_TAG, WORLD, &requests[i]);
    MPI_Barrier(WORLD);
    for (int i = 0; i < MESSAGES; i++) send_int(i, next_rank(), 2);
    MPI_Waitall(MESSAGES, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < MESSAGES; i++) CHECK_EQUAL(values[i], i);
}

static void a_wildcard_takes_the_oldest_message_left(void) {
    MPI_Request requests[MESSAGES];
    int values[MESSAGES];
    for (int i = 0; i < MESSAGES; i++) {
        values[i] = i;
        MPI_Isend(&values[i], 1, MPI_INT, next_rank(), i, WORLD, &requests[i]);
    }
    for (int i = MESSAGES - 1; i >= 0; i -= 2) CHECK_EQUAL(receive_int(MPI_ANY_SOURCE, i), i);
    for (int i = 0; i < MESSAGES; i += 2)
        CHECK_EQUAL(receive_int(i % 4 ? previous_rank() : MPI_ANY_SOURCE, MPI_ANY_TAG), i);
    MPI_Waitall(MESSAGES, requests, MPI_STATUSES_IGNORE);
}

static void each_source_stays_in_order_among_others(void) {
    enum { EACH = 500 };
    for (int i = 0; i < EACH && rank != 0; i++) send_int(i, 0, i % 7);
    int *expected = test_allocate(size, sizeof *expected);
    for (int i = 0, value; i < EACH * (size - 1) && rank == 0; i++) {
        MPI_Status status;
        MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
        CHECK_EQUAL(value, expected[status.MPI_SOURCE]++);
        CHECK_EQUAL(status.MPI_TAG, value % 7);
    }
    free(expected);
}

static void communicators_keep_their_own_messages_and_ranks(void) {
    MPI_Comm reversed;
    MPI_Request requests[2];
    MPI_Status status;
    int first = 1, second = 2, value;
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Isend(&first, 1, MPI_INT, next_rank(), 4, WORLD, &requests[0]);
    MPI_Isend(&second, 1, MPI_INT, size - 1 - next_rank(), 4, reversed, &requests[1]);
    MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, &status);
    CHECK_EQUAL(value, second);
    check_status(&status, size - 1 - previous_rank(), 4, sizeof value);
    MPI_Comm_free(&reversed); /* Its send may be pending still. */
    CHECK_EQUAL(receive_int(MPI_ANY_SOURCE, MPI_ANY_TAG), first);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

int main(void) {
    test_start();
    RUN(small_messages_do_not_overtake_large_ones);
    RUN(the_oldest_posted_receive_wins_whatever_its_wildcards);
    RUN(a_wildcard_takes_the_oldest_message_left);
    RUN(each_source_stays_in_order_among_others);
    RUN(communicators_keep_their_own_messages_and_ranks);
    return test_finish();
}
