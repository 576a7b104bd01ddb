/* Long queues drained out of order. Matching that searched them would run past the time limit. */
/* test: abis=standard,mpich skip=hosts */
#include "messages.h"

/* Past 16 bits, for counters; STRIDE shares no factor with it. */
enum { MESSAGES = 70000, STRIDE = 7919 };
static MPI_Request requests[MESSAGES];
static int values[MESSAGES];

static int scattered(int index) {
    return (int)((long)index * STRIDE % MESSAGES);
}

/* Rank 1 sends message n with tag n, and rank 0 drains them once all have been started. */
static void with_queue_of_messages(void (*drain)(void)) {
    for (int i = 0; i < MESSAGES && rank == 1; i++) {
        values[i] = i;
        MPI_Isend(&values[i], 1, MPI_INT, 0, i, WORLD, &requests[i]);
    }
    MPI_Barrier(WORLD);
    if (rank == 1) MPI_Waitall(MESSAGES, requests, MPI_STATUSES_IGNORE);
    if (rank == 0) drain();
    MPI_Barrier(WORLD);
}

static void backwards_by_tag(void) {
    for (int i = MESSAGES - 1; i >= 0; i--)
        CHECK_EQUAL(receive_int(i % 2 ? 1 : MPI_ANY_SOURCE, i), i);
}

static void scattered_by_probe(void) {
    for (int i = 0, value; i < MESSAGES; i++) {
        MPI_Message message;
        MPI_Mprobe(MPI_ANY_SOURCE, scattered(i), WORLD, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(&value, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
        CHECK_EQUAL(value, scattered(i));
        CHECK(!is_waiting(MPI_ANY_SOURCE, MESSAGES));
    }
}

static void posted_receives_are_matched_out_of_order(void) {
    for (int i = 0; i < MESSAGES && rank == 0; i++)
        MPI_Irecv(&values[i], 1, MPI_INT, i % 2 ? 1 : MPI_ANY_SOURCE, i, WORLD, &requests[i]);
    MPI_Barrier(WORLD);
    for (int i = 0; i < MESSAGES && rank == 1; i++) send_int(-scattered(i), 0, scattered(i));
    if (rank != 0) return;
    MPI_Waitall(MESSAGES, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < MESSAGES; i++) CHECK_EQUAL(values[i], -i);
}

static void posted_receives_are_cancelled_out_of_order(void) {
    for (int i = 0; i < MESSAGES; i++)
        MPI_Irecv(&values[i], 1, MPI_INT, !rank, 1, WORLD, &requests[i]);
    for (int i = 0; i < MESSAGES; i++) {
        MPI_Status status;
        MPI_Cancel(&requests[scattered(i)]);
        MPI_Wait(&requests[scattered(i)], &status);
        CHECK(was_cancelled(&status));
    }
}

int main(void) {
    test_start();
    with_queue_of_messages(backwards_by_tag);
    with_queue_of_messages(scattered_by_probe);
    RUN(posted_receives_are_matched_out_of_order);
    RUN(posted_receives_are_cancelled_out_of_order);
    return test_finish();
}
