/* Performance variables show the queues, the credit and the traffic. */
/* test: ranks=1 skip=budget,tcp,hosts */
#include "mpi/tool/tools.h"

static MPI_T_pvar_session session;

static MPI_T_pvar_handle pvar_named(const char *name, int class, MPI_Comm comm) {
    int index, count, found_class;
    MPI_Datatype type;
    MPI_T_pvar_handle handle;
    CHECK_OK(MPI_T_pvar_get_index(name, class, &index));
    CHECK_OK(MPI_T_pvar_get_info(index, NULL, NULL, NULL, &found_class, &type, NULL, NULL, NULL,
                                 NULL, NULL, NULL, NULL));
    CHECK(found_class == class && type == MPI_UNSIGNED_LONG_LONG);
    CHECK_OK(MPI_T_pvar_handle_alloc(session, index, &comm, &handle, &count));
    CHECK_EQUAL(count, 1);
    return handle;
}

static MPI_T_pvar_handle level_named(const char *name) {
    return pvar_named(name, MPI_T_PVAR_CLASS_LEVEL, MPI_COMM_SELF);
}

static unsigned long long value_of(MPI_T_pvar_handle handle) {
    unsigned long long value;
    CHECK_OK(MPI_T_pvar_read(session, handle, &value));
    return value;
}

static void exchange(int bytes) {
    char *data = test_allocate((size_t)bytes, 1);
    MPI_Sendrecv_replace(data, bytes, MPI_BYTE, 0, 0, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    free(data);
}

static void levels_follow_the_queues(void) {
    MPI_T_pvar_handle posted = level_named("posted_receives"), credit = level_named("flow_credit"),
                      unexpected = level_named("unexpected_messages");
    unsigned long long full_credit = value_of(credit);
    MPI_Request request;
    MPI_Irecv(NULL, 0, MPI_INT, 0, 1, MPI_COMM_SELF, &request);
    CHECK_EQUAL(value_of(posted), 1);
    for (int tag = 3; tag > 0; tag--) MPI_Send(NULL, 0, MPI_INT, 0, tag, MPI_COMM_SELF);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(value_of(posted) == 0 && value_of(unexpected) == 2 && value_of(credit) < full_credit);
    for (int tag = 3; tag > 1; tag--)
        MPI_Recv(NULL, 0, MPI_INT, 0, tag, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    CHECK_EQUAL(value_of(unexpected), 0);
    CHECK_EQUAL(MPI_T_pvar_stop(session, posted), MPI_T_ERR_PVAR_NO_STARTSTOP);
    CHECK_EQUAL(MPI_T_pvar_reset(session, posted), MPI_T_ERR_PVAR_NO_WRITE);
}

static void totals_count_while_started(void) {
    MPI_T_pvar_handle sent = pvar_named("messages_sent", MPI_T_PVAR_CLASS_COUNTER, MPI_COMM_NULL),
                      got = pvar_named("bytes_received", MPI_T_PVAR_CLASS_AGGREGATE, MPI_COMM_NULL);
    unsigned long long value = 40;
    exchange(1);
    CHECK_OK(MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES));
    exchange(8);
    exchange(1000);
    CHECK_OK(MPI_T_pvar_stop(session, sent));
    exchange(1000000);
    CHECK(value_of(sent) == 2 && value_of(got) == 1001008);
    CHECK_OK(MPI_T_pvar_write(session, got, &value));
    exchange(2);
    CHECK_OK(MPI_T_pvar_readreset(session, got, &value));
    CHECK(value == 42 && value_of(got) == 0);
    MPI_T_pvar_handle stale = sent;
    CHECK_OK(MPI_T_pvar_handle_free(session, &sent));
    CHECK_EQUAL(MPI_T_pvar_start(session, stale), MPI_T_ERR_INVALID_HANDLE);
}

static void an_array_ends_with_its_communicator(void) {
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    MPI_T_pvar_handle bytes = pvar_named("bytes_to_rank", MPI_T_PVAR_CLASS_AGGREGATE, comm);
    unsigned long long before = value_of(bytes);
    exchange(5);
    CHECK_EQUAL(before, 0);
    CHECK_EQUAL(value_of(bytes), 5);
    MPI_Comm_free(&comm);
    CHECK(MPI_T_pvar_read(session, bytes, &before) != MPI_SUCCESS);
}

int main(void) {
    test_start();
    open_tools();
    CHECK_OK(MPI_T_pvar_session_create(&session));
    RUN(levels_follow_the_queues);
    RUN(totals_count_while_started);
    RUN(an_array_ends_with_its_communicator);
    CHECK_OK(MPI_T_pvar_session_free(&session));
    CHECK_EQUAL(MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES), MPI_T_ERR_INVALID_SESSION);
    return MPI_T_finalize() || test_finish();
}
