/* Each way of waiting and testing completes the right requests, and only those. */
#include "messages.h"

/* Receive n has tag n, and every third request is null. */
enum { REQUESTS = 90 };
static MPI_Request requests[REQUESTS];
static MPI_Status statuses[REQUESTS];
static int values[REQUESTS], indices[REQUESTS];

static bool is_real(int index) {
    return index % 3 != 0;
}

static void post_receives(void) {
    for (int i = 0; i < REQUESTS; i++) {
        requests[i] = MPI_REQUEST_NULL;
        values[i] = -1;
        if (is_real(i)) MPI_Irecv(&values[i], 1, MPI_INT, !rank, i, WORLD, &requests[i]);
    }
}

/* Sends to the receives from `first` to `last`, once the other rank has got this far. */
static void satisfy(int first, int last) {
    MPI_Barrier(WORLD);
    for (int i = last; i >= first; i--)
        if (is_real(i)) send_int(i, !rank, i);
}

static void check_completed(int index, const MPI_Status *status) {
    CHECK(requests[index] == MPI_REQUEST_NULL);
    CHECK_EQUAL(values[index], index);
    check_status(status, !rank, index, sizeof(int));
}

static void complete_any(bool blocking) {
    int index, found;
    post_receives();
    MPI_Testany(REQUESTS, requests, &index, &found, statuses);
    CHECK(!found && index == MPI_UNDEFINED);
    for (int i = REQUESTS - 1; i >= 0; i--) {
        if (!is_real(i)) continue;
        satisfy(i, i);
        if (blocking) MPI_Waitany(REQUESTS, requests, &index, statuses);
        for (found = blocking; !found;) MPI_Testany(REQUESTS, requests, &index, &found, statuses);
        CHECK_EQUAL(index, i);
        check_completed(i, statuses);
    }
}

static void complete_some(bool blocking) {
    enum { BATCH = 9, REAL_IN_BATCH = 6 };
    int count;
    post_receives();
    MPI_Testsome(REQUESTS, requests, &count, indices, statuses);
    CHECK_EQUAL(count, 0);
    for (int first = 0; first < REQUESTS; first += BATCH) {
        satisfy(first, first + BATCH - 1);
        for (int done = 0; done < REAL_IN_BATCH; done += count) {
            (blocking ? MPI_Waitsome : MPI_Testsome)(REQUESTS, requests, &count, indices, statuses);
            CHECK(count >= blocking && done + count <= REAL_IN_BATCH);
            for (int i = 0; i < count; i++) check_completed(indices[i], &statuses[i]);
        }
    }
}

static void complete_all(bool blocking) {
    int found;
    post_receives();
    satisfy(0, REQUESTS - 2);
    for (found = 0; !found;) MPI_Request_get_status(requests[1], &found, statuses);
    check_status(statuses, !rank, 1, sizeof(int));
    MPI_Testall(REQUESTS, requests, &found, statuses);
    CHECK(!found);
    for (int i = 0; i < REQUESTS; i++) CHECK_EQUAL(requests[i] != MPI_REQUEST_NULL, is_real(i));
    satisfy(REQUESTS - 1, REQUESTS - 1);
    if (blocking) MPI_Waitall(REQUESTS, requests, statuses);
    for (found = blocking; !found;) MPI_Testall(REQUESTS, requests, &found, statuses);
    for (int i = 0; i < REQUESTS; i++)
        if (is_real(i))
            check_completed(i, &statuses[i]);
        else
            check_empty_status(&statuses[i]);
}

static void waiting_and_testing_agree(void) {
    for (int blocking = 0; blocking <= 1; blocking++) {
        complete_any(blocking);
        complete_some(blocking);
        complete_all(blocking);
    }
}

static void lists_with_nothing_active_complete_at_once(void) {
    for (int length = 0; length <= REQUESTS; length += REQUESTS) {
        int index, found, count;
        MPI_Waitany(length, requests, &index, statuses);
        CHECK_EQUAL(index, MPI_UNDEFINED);
        MPI_Testany(length, requests, &index, &found, statuses);
        CHECK(found && index == MPI_UNDEFINED);
        if (length) check_empty_status(statuses);
        MPI_Waitsome(length, requests, &count, indices, statuses);
        CHECK_EQUAL(count, MPI_UNDEFINED);
        MPI_Testsome(length, requests, &count, indices, MPI_STATUSES_IGNORE);
        CHECK_EQUAL(count, MPI_UNDEFINED);
        MPI_Testall(length, requests, &found, MPI_STATUSES_IGNORE);
        CHECK(found);
    }
}

static void a_single_completion_leaves_the_error_field_alone(void) {
    MPI_Status status = {.MPI_ERROR = 4321};
    MPI_Irecv(values, 1, MPI_INT, !rank, 0, WORLD, requests);
    send_int(0, !rank, 0);
    MPI_Wait(requests, &status);
    CHECK_EQUAL(status.MPI_ERROR, 4321);
}

static void several_completions_set_the_error_fields(void) {
    for (int i = 0; i < 2; i++) {
        statuses[i].MPI_ERROR = 4321;
        MPI_Irecv(&values[i], 1, MPI_INT, !rank, 0, WORLD, &requests[i]);
        send_int(0, !rank, 0);
    }
    int count;
    MPI_Waitall(1, &requests[0], &statuses[0]);
    MPI_Waitsome(1, &requests[1], &count, indices, &statuses[1]);
    for (int i = 0; i < 2; i++) CHECK_EQUAL(statuses[i].MPI_ERROR, MPI_SUCCESS);
}

#if MPI_VERSION >= 5
static void asking_for_statuses_frees_nothing(void) {
    int index, found = 0, count;
    post_receives();
    satisfy(4, 4);
    while (!found) MPI_Request_get_status_any(REQUESTS, requests, &index, &found, statuses);
    CHECK_EQUAL(index, 4);
    MPI_Request_get_status_some(REQUESTS, requests, &count, indices, statuses);
    CHECK(count == 1 && indices[0] == 4);
    MPI_Request_get_status_all(REQUESTS, requests, &found, statuses);
    CHECK(!found);
    satisfy(0, 3);
    satisfy(5, REQUESTS - 1);
    while (!found) MPI_Request_get_status_all(REQUESTS, requests, &found, statuses);
    MPI_Waitall(REQUESTS, requests, statuses);
    check_completed(4, &statuses[4]);
}
#endif

static void a_request_that_is_always_complete_starves_no_other(void) {
    for (int waits = 0; waits <= 1; waits++) {
        MPI_Irecv(&values[1], 1, MPI_INT, !rank, 1, WORLD, &requests[1]);
        satisfy(1, 1);
        for (int count; requests[1] != MPI_REQUEST_NULL;) {
            MPI_Isend(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[0]);
            (waits ? MPI_Waitsome : MPI_Testsome)(2, requests, &count, indices, statuses);
        }
        CHECK_EQUAL(values[1], 1);
    }
}

int main(void) {
    test_start();
    RUN(waiting_and_testing_agree);
    RUN(lists_with_nothing_active_complete_at_once);
    RUN(a_single_completion_leaves_the_error_field_alone);
    RUN(several_completions_set_the_error_fields);
#if MPI_VERSION >= 5
    RUN(asking_for_statuses_frees_nothing);
#endif
    RUN(a_request_that_is_always_complete_starves_no_other);
    return test_finish();
}
