/* The program's functions get its own handles and constants, and a tool can replace any call. */
/* test: ranks=1 */
#include "mpi/check.h"

static MPI_Datatype seen_type;
static int barriers, frees;

int MPI_Barrier(MPI_Comm comm) {
    barriers++;
    return PMPI_Barrier(comm);
}

static void a_tool_sees_only_the_programs_calls(void) {
    MPI_Comm comm;
    barriers = 0;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Barrier(comm);
    MPI_Comm_free(&comm);
    CHECK_EQUAL(barriers, 1);
}

static void add(void *in, void *inout, int *count, MPI_Datatype *type) {
    seen_type = *type;
    for (int i = 0; i < *count; i++) ((int *)inout)[i] += ((int *)in)[i];
}

static void an_operation_gets_the_datatype(void) {
    MPI_Op op;
    MPI_Datatype types[2] = {MPI_INT};
    MPI_Op_create(add, 1, &op);
    MPI_Type_dup(MPI_INT, &types[1]);
    for (int i = 0; i < 2; i++) {
        int in = 2, inout = 3;
        MPI_Reduce_local(&in, &inout, 1, types[i], op);
        CHECK(inout == 5 && seen_type == types[i]);
    }
    MPI_Type_free(&types[1]);
    MPI_Op_free(&op);
}

static int note_type(MPI_Datatype type, int key, void *value, void *state) {
    (void)key, (void)value, (void)state;
    seen_type = type;
    return MPI_SUCCESS;
}

static void predefined_copy_functions_work(void) {
    int kept, dropped, found, *value;
    MPI_Datatype type, copy;
    MPI_Type_create_keyval(MPI_TYPE_DUP_FN, note_type, &kept, NULL);
    MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, &dropped, NULL);
    MPI_Type_contiguous(2, MPI_INT, &type);
    MPI_Type_set_attr(type, kept, &rank);
    MPI_Type_set_attr(type, dropped, &rank);
    MPI_Type_dup(type, &copy);
    MPI_Type_get_attr(copy, kept, &value, &found);
    CHECK(found && value == &rank);
    MPI_Type_get_attr(copy, dropped, &value, &found);
    CHECK(!found);
    MPI_Datatype original = copy;
    MPI_Type_free(&copy);
    CHECK(seen_type == original);
    MPI_Type_free(&type);
    MPI_Type_free_keyval(&kept);
    MPI_Type_free_keyval(&dropped);
    CHECK_EQUAL(kept, MPI_KEYVAL_INVALID);
}

static int query(void *state, MPI_Status *status) {
    (void)state;
    status->MPI_SOURCE = MPI_UNDEFINED;
    status->MPI_TAG = MPI_ANY_TAG;
    MPI_Status_set_cancelled(status, 0);
    return MPI_Status_set_elements(status, MPI_INT, 3);
}

static int release(void *code) {
    frees++;
    return *(int *)code;
}

static int cancel(void *state, int complete) {
    (void)state, (void)complete;
    return MPI_SUCCESS;
}

static void a_generalised_request_reports_its_status_and_errors(void) {
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    int codes[] = {MPI_SUCCESS, MPI_ERR_IO}, flag, count;
    for (int i = 0; i < LENGTH(codes); i++) {
        MPI_Request request;
        MPI_Status status;
        MPI_Grequest_start(query, release, cancel, &codes[i], &request);
        MPI_Test(&request, &flag, &status);
        CHECK(!flag);
        MPI_Grequest_complete(request);
        CHECK_CLASS(MPI_Wait(&request, &status), codes[i]);
        MPI_Get_count(&status, MPI_INT, &count);
        CHECK(count == 3 && status.MPI_SOURCE == MPI_UNDEFINED && status.MPI_TAG == MPI_ANY_TAG);
        CHECK_EQUAL(frees, i + 1);
    }
}

int main(void) {
    test_start();
    RUN(a_tool_sees_only_the_programs_calls);
    RUN(an_operation_gets_the_datatype);
    RUN(predefined_copy_functions_work);
    RUN(a_generalised_request_reports_its_status_and_errors);
    return test_finish();
}
