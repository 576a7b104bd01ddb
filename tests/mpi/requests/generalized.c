/* Generalised requests. */
/* test: ranks=1 skip=budget,tcp,hosts */
#include "mpi/check.h"

#include <pthread.h>
#include <unistd.h>

struct calls {
    int queries, frees, cancels, query_result;
};

static int query(void *state, MPI_Status *status) {
    struct calls *calls = state;
    calls->queries++;
    status->MPI_SOURCE = MPI_UNDEFINED;
    status->MPI_TAG = 42;
    MPI_Status_set_elements(status, MPI_INT, 3);
    MPI_Status_set_cancelled(status, calls->cancels);
    return calls->query_result;
}

static int release(void *state) {
    ((struct calls *)state)->frees++;
    return MPI_SUCCESS;
}

static int cancel(void *state, int complete) {
    ((struct calls *)state)->cancels += !complete;
    return MPI_SUCCESS;
}

static void *complete_later(void *request) {
    usleep(30000); /* Long enough for the waiter to fall asleep. */
    MPI_Grequest_complete(*(MPI_Request *)request);
    return NULL;
}

static void another_thread_completes_it(void) {
    struct calls calls = {0};
    MPI_Request request, copy;
    MPI_Status status;
    pthread_t thread;
    int count, flag;
    MPI_Grequest_start(query, release, cancel, &calls, &request);
    MPI_Test(&request, &flag, &status);
    CHECK(!flag && !calls.queries);
    MPI_Cancel(&request);
    copy = request;
    pthread_create(&thread, NULL, complete_later, &copy);
    MPI_Wait(&request, &status);
    pthread_join(thread, NULL);
    MPI_Get_count(&status, MPI_INT, &count);
    MPI_Test_cancelled(&status, &flag);
    CHECK(status.MPI_TAG == 42 && count == 3 && flag && request == MPI_REQUEST_NULL);
    CHECK(calls.queries == 1 && calls.frees == 1 && calls.cancels == 1);
}

static void a_freed_one_lives_until_complete(void) {
    struct calls calls = {0};
    MPI_Request request, copy;
    MPI_Grequest_start(query, release, cancel, &calls, &request);
    copy = request;
    MPI_Request_free(&request);
    CHECK_EQUAL(calls.frees, 0);
    MPI_Grequest_complete(copy);
    CHECK(calls.frees == 1 && !calls.queries);
}

static void the_query_gives_the_error(void) {
    struct calls calls = {.query_result = MPI_ERR_IO};
    MPI_Request request;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Grequest_start(query, release, cancel, &calls, &request);
    MPI_Grequest_complete(request);
    CHECK_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_IO);
    CHECK_EQUAL(calls.frees, 1);
}

int main(void) {
    test_start_threads(MPI_THREAD_MULTIPLE);
    RUN(another_thread_completes_it);
    RUN(a_freed_one_lives_until_complete);
    RUN(the_query_gives_the_error);
    return test_finish();
}
