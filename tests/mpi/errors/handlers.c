/* Errors reach the right handler, with the program's own handles and codes. */
/* test: ranks=1 */
#include "mpi/check.h"

static MPI_Comm seen_comm;
static int seen_code, calls;

static void note(MPI_Comm *comm, int *code, ...) {
    seen_comm = *comm;
    seen_code = *code;
    calls++;
}

static void watch(MPI_Comm comm) {
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(note, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Errhandler_free(&handler);
    calls = 0;
}

static void an_error_with_no_object_goes_to_self_or_else_world(void) {
    int bytes;
    watch(MPI_COMM_WORLD);
    CHECK_CLASS(MPI_Type_size(MPI_DATATYPE_NULL, &bytes), MPI_ERR_TYPE);
    CHECK(calls == 1 && seen_comm == MPI_COMM_WORLD && seen_code == MPI_ERR_TYPE);
    watch(MPI_COMM_SELF);
    MPI_Type_size(MPI_DATATYPE_NULL, &bytes);
    CHECK(calls == 1 && seen_comm == MPI_COMM_SELF);
}

static void a_request_fails_on_its_communicator_even_once_that_is_freed(void) {
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    MPI_Comm original = comm;
    watch(comm);
    int sent[2] = {1, 2}, received;
    MPI_Request request;
    MPI_Irecv(&received, 1, MPI_INT, 0, 0, comm, &request);
    MPI_Send(sent, 2, MPI_INT, 0, 0, comm);
    MPI_Comm_free(&comm);
    CHECK_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE);
    CHECK(calls == 1 && seen_comm == original && request == MPI_REQUEST_NULL);
}

static void statuses_tell_which_request_failed(void) {
    int sent[2] = {1, 2}, received[3];
    MPI_Request requests[3];
    MPI_Status statuses[3] = {{.MPI_ERROR = -1}, {.MPI_ERROR = -1}, {.MPI_ERROR = -1}};
    for (int i = 0; i < 3; i++) {
        MPI_Irecv(&received[i], 1, MPI_INT, 0, i, MPI_COMM_SELF, &requests[i]);
        MPI_Send(sent, i == 1 ? 2 : 1, MPI_INT, 0, i, MPI_COMM_SELF);
    }
    CHECK_CLASS(MPI_Waitall(3, requests, statuses), MPI_ERR_IN_STATUS);
    CHECK_CLASS(seen_code, MPI_ERR_TRUNCATE);
    for (int i = 0; i < 3; i++) {
        CHECK_CLASS(statuses[i].MPI_ERROR, i == 1 ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
        CHECK(statuses[i].MPI_TAG == i && requests[i] == MPI_REQUEST_NULL);
    }
}

static int refuse_copy(MPI_Comm comm, int key, void *code, void *value, void *copy, int *keep) {
    (void)comm, (void)key, (void)value, (void)copy, (void)keep;
    return *(int *)code;
}

static void added_codes_keep_their_class_and_string(void) {
    int class, code, length, found, *last, key;
    char text[MPI_MAX_ERROR_STRING];
    MPI_Add_error_class(&class);
    MPI_Add_error_code(class, &code);
    MPI_Add_error_string(code, "the flux ran out");
    CHECK(class > MPI_ERR_LASTCODE && code != class);
    CHECK_CLASS(code, class);
    MPI_Error_string(code, text, &length);
    CHECK(!strcmp(text, "the flux ran out"));
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_LASTUSEDCODE, &last, &found);
    CHECK(found && *last >= class);
    CHECK_CLASS(MPI_Add_error_string(MPI_ERR_TAG, "mine"), MPI_ERR_ARG);

    CHECK_EQUAL(MPI_Comm_call_errhandler(MPI_COMM_WORLD, code), MPI_SUCCESS);
    CHECK_EQUAL(seen_code, code);

    MPI_Comm copy;
    MPI_Comm_create_keyval(refuse_copy, MPI_COMM_NULL_DELETE_FN, &key, &code);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    CHECK_EQUAL(MPI_Comm_dup(MPI_COMM_SELF, &copy), code);
    MPI_Comm_delete_attr(MPI_COMM_SELF, key);
    MPI_Comm_free_keyval(&key);
#if MPI_VERSION >= 5
    CHECK_CLASS(MPI_Remove_error_class(class), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Remove_error_string(code), MPI_SUCCESS);
    CHECK_CLASS(MPI_Remove_error_code(code), MPI_SUCCESS);
    CHECK_CLASS(MPI_Remove_error_class(class), MPI_SUCCESS);
    CHECK_EQUAL(*last, MPI_ERR_LASTCODE);
#endif
}

static void files_return_errors_by_default(void) {
    MPI_Errhandler handler;
    MPI_File_get_errhandler(MPI_FILE_NULL, &handler);
    CHECK(handler == MPI_ERRORS_RETURN);
    MPI_Errhandler_free(&handler);
    calls = 0;
    CHECK(MPI_File_sync(MPI_FILE_NULL) != MPI_SUCCESS);
    CHECK_EQUAL(calls, 0);
}

int main(void) {
    test_start();
    RUN(an_error_with_no_object_goes_to_self_or_else_world);
    RUN(a_request_fails_on_its_communicator_even_once_that_is_freed);
    RUN(statuses_tell_which_request_failed);
    RUN(added_codes_keep_their_class_and_string);
    RUN(files_return_errors_by_default);
    int class, status;
    MPI_Add_error_class(&class);
    status = test_finish();
    CHECK_CLASS(class, class);
    return status;
}
