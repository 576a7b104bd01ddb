/* The checks that are seldom run, and the words for those that fail. */
#include "abi/checks.h"

#include <string.h>

void report_not_running(void) {
    error_record("%s", world_finalized() ? "called after MPI_Finalize"
                                         : "called before MPI_Init, and no session is open");
}

void report_handle(const char *name, enum object_kind kind, any_handle handle,
                   const char *null_name) {
    static const char nouns[OBJECT_KINDS][16] = {
        [OBJECT_COMM] = "communicator", [OBJECT_GROUP] = "group",
        [OBJECT_DATATYPE] = "datatype", [OBJECT_OP] = "operation",
        [OBJECT_INFO] = "info object",  [OBJECT_ERRHANDLER] = "error handler",
        [OBJECT_REQUEST] = "request",   [OBJECT_MESSAGE] = "message",
        [OBJECT_WINDOW] = "window",     [OBJECT_FILE] = "file",
        [OBJECT_SESSION] = "session",
    };
    if (sizeof(MPI_Comm) == sizeof(uint32_t)) handle = (uint32_t)handle;
    if (null_name)
        error_record("%s is %s", name, null_name);
    else
        error_record("%s is 0x%" PRIxPTR ", which is no %s: it was freed, or never made", name,
                     handle, nouns[kind]);
}

void report_rank(const char *name, int rank, const struct comm *comm, const char *others) {
    error_record("%s is %d; it must be from 0 to %d%s%s", name, rank, comm->addressable - 1,
                 comm_is_inter(comm) ? " in the remote group" : "", others);
}

void report_index(int64_t index) {
    error_record("element %" PRId64 " of %s", index, error_detail());
}

int check_odd_buffer(const char *name, const void *buffer, int64_t count,
                     const struct datatype *type) {
    int64_t bytes;
    if (buffer == MPI_IN_PLACE)
        return FAIL(SL_ERR_BUFFER, "%s is MPI_IN_PLACE, which is not allowed there", name);
    if (__builtin_mul_overflow(count, type->size, &bytes))
        return FAIL(SL_ERR_COUNT,
                    "%s has %" PRId64 " elements of %" PRId64 " bytes, which is 2^63 bytes or more",
                    name, count, type->size);
    /* A null pointer is also MPI_BOTTOM, for a type that holds addresses. */
    if (bytes && !type->true_lb)
        return FAIL(SL_ERR_BUFFER, "%s is a null pointer, yet holds %" PRId64 " bytes", name,
                    bytes);
    return SL_SUCCESS;
}

int check_weights(const char *name, const int *weights, int count) {
    if (count <= 0 || (weights && weights != MPI_WEIGHTS_EMPTY)) return SL_SUCCESS;
    return FAIL(SL_ERR_ARG, "%s is %s, yet there are edges; for no weights pass MPI_UNWEIGHTED",
                name, weights ? "MPI_WEIGHTS_EMPTY" : "a null pointer");
}

/* A longer key could not be read back. */
int check_new_key(const char *name, const char *key) {
    int error = check_given(name, key, SL_ERR_INFO_KEY);
    if (error || strlen(key) < MPI_MAX_INFO_KEY) return error;
    return FAIL(SL_ERR_INFO_KEY, "%s has %zu characters; it may have from 1 to %d", name,
                strlen(key), MPI_MAX_INFO_KEY - 1);
}
