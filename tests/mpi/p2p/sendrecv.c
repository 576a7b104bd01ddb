/* Combined sends and receives shift data round a ring, also a ring of one, without deadlock. */
/* test: ranks=1,2,5 */
#include "messages.h"

static void shift_each_size(bool replace, bool blocking) {
    int to = next_rank(), from = previous_rank();
    for (int i = 0; i < LENGTH(SOME_SIZES); i++) {
        int bytes = SOME_SIZES[i];
        unsigned char *data = make_message(bytes, rank), *room = make_room(bytes);
        MPI_Status status;
        if (blocking && replace)
            MPI_Sendrecv_replace(data, bytes, MPI_BYTE, to, rank, from, from, WORLD, &status);
        else if (blocking)
            MPI_Sendrecv(data, bytes, MPI_BYTE, to, rank, room, bytes, MPI_BYTE, from, MPI_ANY_TAG,
                         WORLD, &status);
#if MPI_VERSION >= 4
        MPI_Request request;
        if (!blocking && replace)
            MPI_Isendrecv_replace(data, bytes, MPI_BYTE, to, rank, from, from, WORLD, &request);
        else if (!blocking)
            MPI_Isendrecv(data, bytes, MPI_BYTE, to, rank, room, bytes, MPI_BYTE, from, from, WORLD,
                          &request);
        if (!blocking) MPI_Wait(&request, &status);
#endif
        check_status(&status, from, from, bytes);
        check_message(replace ? data : room, bytes, from);
        free(data);
        free(room);
    }
}

static void every_form_shifts_every_size(void) {
    for (int blocking = MPI_VERSION < 4; blocking <= 1; blocking++) {
        shift_each_size(false, blocking);
        shift_each_size(true, blocking);
    }
}

static void the_ends_of_a_line_talk_to_the_null_process(void) {
    int value = rank;
    MPI_Status status;
    MPI_Sendrecv_replace(&value, 1, MPI_INT, rank + 1 < size ? rank + 1 : MPI_PROC_NULL, 0,
                         rank > 0 ? rank - 1 : MPI_PROC_NULL, 0, WORLD, &status);
    CHECK_EQUAL(value, rank > 0 ? rank - 1 : 0);
    CHECK_EQUAL(status.MPI_SOURCE, rank > 0 ? rank - 1 : MPI_PROC_NULL);
}

static void replacing_leaves_the_gaps_alone(void) {
    enum { COUNT = 40000 };
    static int values[COUNT];
    MPI_Datatype evens;
    MPI_Type_vector(COUNT / 2, 1, 2, MPI_INT, &evens);
    MPI_Type_commit(&evens);
    for (int i = 0; i < COUNT; i++) values[i] = i + rank;
    MPI_Sendrecv_replace(values, 1, evens, next_rank(), 0, previous_rank(), 0, WORLD,
                         MPI_STATUS_IGNORE);
    for (int i = 0; i < COUNT; i++) CHECK_EQUAL(values[i], i + (i % 2 ? rank : previous_rank()));
    MPI_Type_free(&evens);
}

static void each_rank_is_rank_0_of_its_own_communicator(void) {
    int value = -1;
    MPI_Status status;
    MPI_Sendrecv(&rank, 1, MPI_INT, 0, 6, &value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG,
                 MPI_COMM_SELF, &status);
    check_status(&status, 0, 6, sizeof value);
    CHECK_EQUAL(value, rank);
}

static void exchange_with_self(const void *data, void *room, int bytes) {
    MPI_Status status;
    MPI_Sendrecv(data, bytes, MPI_BYTE, rank, 3, room, bytes, MPI_BYTE, rank, 3, WORLD, &status);
    check_status(&status, rank, 3, bytes);
}

/* Its own send must not overtake one that is on its way or has arrived, or an earlier receive. */
static void a_rank_that_is_its_own_neighbour_keeps_the_order(void) {
    for (int i = 0; i < LENGTH(SOME_SIZES); i++) {
        int bytes = SOME_SIZES[i];
        unsigned char *first = make_message(bytes, 1), *second = make_message(bytes, 2);
        for (int arrived = 0; arrived < 2; arrived++) {
            unsigned char *early = make_room(bytes), *late = make_room(bytes);
            MPI_Request requests[2];
            MPI_Isend(first, bytes, MPI_BYTE, rank, 3, WORLD, &requests[0]);
            if (arrived) MPI_Probe(rank, 3, WORLD, MPI_STATUS_IGNORE);
            MPI_Irecv(early, bytes, MPI_BYTE, rank, 3, WORLD, &requests[1]);
            exchange_with_self(second, late, bytes);
            MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
            check_message(early, bytes, 1);
            check_message(late, bytes, 2);
            free(early);
            free(late);
        }
        free(first);
        free(second);
    }
    int values[] = {1, 2}, early = 0, late = 0;
    MPI_Send(&values[0], 1, MPI_INT, rank, 3, WORLD);
    exchange_with_self(&values[1], &early, sizeof early);
    MPI_Recv(&late, 1, MPI_INT, rank, 3, WORLD, MPI_STATUS_IGNORE);
    CHECK(early == 1 && late == 2);
}

static void a_message_to_self_is_truncated_like_any_other(void) {
    enum { BYTES = 1000 };
    unsigned char *data = make_message(BYTES, 0), *room = make_room(BYTES - 1);
    MPI_Comm own;
    MPI_Comm_dup(MPI_COMM_SELF, &own);
    MPI_Comm_set_errhandler(own, MPI_ERRORS_RETURN);
    int error = MPI_Sendrecv(data, BYTES, MPI_BYTE, 0, 0, room, BYTES - 1, MPI_BYTE, 0, 0, own,
                             MPI_STATUS_IGNORE);
    MPI_Error_class(error, &error);
    CHECK_EQUAL(error, MPI_ERR_TRUNCATE);
    MPI_Comm_free(&own);
    free(data);
    free(room);
}

#if MPI_VERSION >= 4
static void cancelling_ends_both_halves(void) {
    enum { BYTES = 300000, UNHEARD = 9 };
    unsigned char *data = make_message(BYTES, 0), *room = make_room(BYTES);
    MPI_Request request;
    MPI_Status status;
    MPI_Isendrecv(data, BYTES, MPI_BYTE, next_rank(), UNHEARD, room, BYTES, MPI_BYTE,
                  previous_rank(), UNHEARD + 1, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    CHECK(was_cancelled(&status));
    MPI_Barrier(WORLD);
    CHECK(!is_waiting(previous_rank(), UNHEARD));
    free(data);
    free(room);
}
#endif

int main(void) {
    test_start();
    RUN(every_form_shifts_every_size);
    RUN(the_ends_of_a_line_talk_to_the_null_process);
    RUN(replacing_leaves_the_gaps_alone);
    RUN(each_rank_is_rank_0_of_its_own_communicator);
    RUN(a_rank_that_is_its_own_neighbour_keeps_the_order);
    RUN(a_message_to_self_is_truncated_like_any_other);
#if MPI_VERSION >= 4
    RUN(cancelling_ends_both_halves);
#endif
    return test_finish();
}
