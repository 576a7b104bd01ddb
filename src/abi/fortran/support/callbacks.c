/* Calling Fortran's reduction operations, error handlers and generalised requests. */
#include "abi/error_codes.h"
#include "abi/fortran/support/handles.h"
#include "abi/wrapper.h"
#include "engine/generalized.h"

static void call_operation(const struct op *op, const void *in, void *inout, int64_t count,
                           struct datatype *type) {
    typedef void operation(const void *in, void *inout, void *count, int *type);
    int length = (int)count, handle = number_of_object(&type->object);
    ((operation *)op->function)(in, inout, op->large ? (void *)&count : &length, &handle);
}

void sluice_adopt_op(MPI_Op op) {
    engine_enter();
    op_in(op)->trampoline = call_operation;
    engine_leave();
}

static int call_handler(const struct errhandler *handler, struct object *owner, int code) {
    int handle = number_of_object(owner);
    ((void (*)(int *, int *))handler->function)(&handle, &code);
    return code;
}

void sluice_adopt_errhandler(MPI_Errhandler handler) {
    engine_enter();
    errhandler_in(handler)->trampoline = call_handler;
    engine_leave();
}

static int call_query(const struct generalized_callbacks *callbacks, struct status *result) {
    MPI_Status status = {.MPI_SOURCE = MPI_ANY_SOURCE, .MPI_TAG = MPI_ANY_TAG};
    int code = MPI_SUCCESS;
    ((void (*)(void *, MPI_Status *, int *))callbacks->query_function)(callbacks->extra_state,
                                                                       &status, &code);
    status_load(result, &status);
    return error_of_callback("query", code);
}

static int call_free(const struct generalized_callbacks *callbacks) {
    int code = MPI_SUCCESS;
    ((void (*)(void *, int *))callbacks->free_function)(callbacks->extra_state, &code);
    return error_of_callback("free", code);
}

static int call_cancel(const struct generalized_callbacks *callbacks, bool complete) {
    int logical = complete, code = MPI_SUCCESS;
    ((void (*)(void *, int *, int *))callbacks->cancel_function)(callbacks->extra_state, &logical,
                                                                 &code);
    return error_of_callback("cancel", code);
}

/* The callbacks get the program's own variable, as programs written for other libraries expect. */
int sluice_grequest_start(procedure *query, procedure *release, procedure *cancel,
                          /* NOLINTNEXTLINE(readability-non-const-parameter) */
                          MPI_Aint *extra_state, int *request) {
    const struct generalized_callbacks callbacks = {query,      release,   cancel,     extra_state,
                                                    call_query, call_free, call_cancel};
    struct request *made;
    call_enter("MPI_Grequest_start", false);
    int error = check_running();
    if (!error) error = grequest_start(&callbacks, &made);
    if (!error) *request = number_of_object(&made->object);
    return call_end(error, "MPI_Grequest_start", NULL);
}
