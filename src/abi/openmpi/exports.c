/* What Open MPI's headers refer to besides the calls and the predefined handles. */
#include "abi/attributes.h"

int OMPI_C_MPI_COMM_DUP_FN(MPI_Comm comm, int keyval, void *state, void *value, void *copy,
                           int *keep) {
    (void)comm, (void)keyval, (void)state;
    return attribute_keep(value, copy, keep);
}

int OMPI_C_MPI_COMM_NULL_COPY_FN(MPI_Comm comm, int keyval, void *state, void *value, void *copy,
                                 int *keep) {
    (void)comm, (void)keyval, (void)state, (void)value, (void)copy;
    *keep = false;
    return MPI_SUCCESS;
}

int OMPI_C_MPI_COMM_NULL_DELETE_FN(MPI_Comm comm, int keyval, void *value, void *state) {
    (void)comm, (void)keyval, (void)value, (void)state;
    return MPI_SUCCESS;
}

#define EXPORT_AS(name, function) \
    extern __typeof__(function) name __attribute__((alias(#function), visibility("default")))

EXPORT_AS(OMPI_C_MPI_DUP_FN, OMPI_C_MPI_COMM_DUP_FN);
EXPORT_AS(OMPI_C_MPI_TYPE_DUP_FN, OMPI_C_MPI_COMM_DUP_FN);
EXPORT_AS(OMPI_C_MPI_WIN_DUP_FN, OMPI_C_MPI_COMM_DUP_FN);
EXPORT_AS(OMPI_C_MPI_NULL_COPY_FN, OMPI_C_MPI_COMM_NULL_COPY_FN);
EXPORT_AS(OMPI_C_MPI_TYPE_NULL_COPY_FN, OMPI_C_MPI_COMM_NULL_COPY_FN);
EXPORT_AS(OMPI_C_MPI_WIN_NULL_COPY_FN, OMPI_C_MPI_COMM_NULL_COPY_FN);
EXPORT_AS(OMPI_C_MPI_NULL_DELETE_FN, OMPI_C_MPI_COMM_NULL_DELETE_FN);
EXPORT_AS(OMPI_C_MPI_TYPE_NULL_DELETE_FN, OMPI_C_MPI_COMM_NULL_DELETE_FN);
EXPORT_AS(OMPI_C_MPI_WIN_NULL_DELETE_FN, OMPI_C_MPI_COMM_NULL_DELETE_FN);

typedef void cxx_intercept(void *in, void *inout, int *count, MPI_Datatype *type, callback *user);

static void call_cxx_operation(const struct op *op, const void *in, void *inout, int64_t count,
                               struct datatype *type) {
    int length = (int)count;
    MPI_Datatype handle = datatype_out(type);
    ((cxx_intercept *)op->function)((void *)in, inout, &length, &handle, op->context);
}

/* MPI::Op::Init makes an operation of libmpi_cxx's intercept, then names the program's function. */
__attribute__((visibility("default"))) void ompi_op_set_cxx_callback(MPI_Op handle,
                                                                     callback *function) {
    engine_enter();
    struct op *op = op_in(handle);
    if (op && !object_is_predefined(&op->object)) {
        op->trampoline = call_cxx_operation;
        op->context = function;
    }
    engine_leave();
}
