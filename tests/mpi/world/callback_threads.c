/* A callback may wait for another thread that is calling MPI. The first such call finds the lock
 * in its plain form, and the rest as a mutex. */
/* test: ranks=1 skip=budget,tcp,hosts */
#include "mpi/check.h"

#include <pthread.h>
#include <stdatomic.h>

static atomic_int visits;

static void *call_mpi(void *unused) {
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_free(&info);
    visits++;
    return unused;
}

static int await_a_thread(void *unused) {
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, call_mpi, unused));
    return pthread_join(thread, NULL);
}

static int query(void *state, MPI_Status *status) {
    (void)status;
    return await_a_thread(state);
}

static int cancel(void *state, int complete) {
    (void)complete;
    return await_a_thread(state);
}

static void those_of_generalised_requests(void) {
    MPI_Request request;
    visits = 0;
    MPI_Grequest_start(query, await_a_thread, cancel, NULL, &request);
    MPI_Cancel(&request);
    MPI_Grequest_complete(request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQUAL(visits, 3);
}

static int on_delete(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value;
    return await_a_thread(state);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the standard gives this signature.
static void on_error(MPI_Comm *comm, int *code, ...) {
    (void)comm, (void)code;
    await_a_thread(NULL);
}

/* The attribute stays, so that MPI_Finalize deletes it, as libraries with a thread arrange. */
static void those_of_attributes_and_errors(void) {
    MPI_Comm copy;
    MPI_Errhandler handler;
    int key;
    visits = 0;
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, on_delete, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    MPI_Comm_free_keyval(&key);
    MPI_Comm_dup(MPI_COMM_SELF, &copy);
    MPI_Comm_create_errhandler(on_error, &handler);
    MPI_Comm_set_errhandler(copy, handler);
    MPI_Errhandler_free(&handler);
    CHECK_CLASS(MPI_Send(NULL, 0, MPI_INT, 5, 0, copy), MPI_ERR_RANK);
    MPI_Comm_free(&copy);
    CHECK_EQUAL(visits, 2);
}

int main(void) {
    test_start_threads(MPI_THREAD_FUNNELED);
    RUN(those_of_generalised_requests);
    RUN(those_of_attributes_and_errors);
    int status = test_finish();
    CHECK_EQUAL(visits, 3);
    return status;
}
