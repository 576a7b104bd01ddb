/* The checks that follow from a parameter's kind (api/kinds.txt). Each takes the parameter's name,
 * its value as the program gave it, its translation if it has one, and the parameters that bear on
 * it. A check that passes is a compare and a branch; whatever reports a failure is cold. */
#pragma once

#include "abi/handles.h"
#include "p2p/revoked.h"
#include "world/world.h"

#include <inttypes.h>
#include <limits.h>

COLD void report_not_running(void);
COLD void report_rank(const char *name, int rank, const struct comm *comm, const char *others);
COLD int check_odd_buffer(const char *name, const void *buffer, int64_t count,
                          const struct datatype *type);

/* Says which element of an array the recorded text is about. */
COLD void report_index(int64_t index);

static inline int check_running(void) {
    if (LIKELY(world_is_running())) return SL_SUCCESS;
    report_not_running();
    return SL_ERR_OTHER;
}

static inline int check_given(const char *name, const void *pointer, int class) {
    return LIKELY(pointer) ? SL_SUCCESS : FAIL(class, "%s is a null pointer", name);
}

static inline int check_pointer(const char *name, const void *pointer) {
    return check_given(name, pointer, SL_ERR_ARG);
}

static inline int check_callback(const char *name, callback *function) {
    return function ? SL_SUCCESS : FAIL(SL_ERR_ARG, "%s is a null pointer", name);
}

static inline int check_array(const char *name, const void *array, int64_t length) {
    return length > 0 ? check_pointer(name, array) : SL_SUCCESS;
}

static inline int check_at_least_zero(const char *name, int64_t value, int class) {
    if (LIKELY(value >= 0)) return SL_SUCCESS;
    return FAIL(class, "%s is %" PRId64 "; it must be 0 or more", name, value);
}

static inline int check_tag(const char *name, int tag) {
    if (LIKELY(tag >= 0)) return SL_SUCCESS;
    return FAIL(SL_ERR_TAG, "%s is %d; it must be from 0 to %d", name, tag, INT_MAX);
}

static inline int check_tag_or_any(const char *name, int tag, int core) {
    if (LIKELY(tag >= 0 || core == SL_ANY_TAG)) return SL_SUCCESS;
    return FAIL(SL_ERR_TAG, "%s is %d; it must be from 0 to %d, or MPI_ANY_TAG", name, tag,
                INT_MAX);
}

static inline bool is_addressable(int rank, const struct comm *comm) {
    return (unsigned)rank < (unsigned)comm->open_ranks;
}

static inline int check_dest(const char *name, int rank, int core, const struct comm *comm) {
    if (LIKELY(is_addressable(rank, comm))) return SL_SUCCESS;
    if (UNLIKELY(!comm->open_ranks)) return report_revoked();
    if (core == SL_PROC_NULL) return SL_SUCCESS;
    report_rank(name, rank, comm, ", or MPI_PROC_NULL");
    return SL_ERR_RANK;
}

static inline int check_source(const char *name, int rank, int core, const struct comm *comm) {
    if (UNLIKELY(!comm->open_ranks)) return report_revoked();
    if (core == SL_ANY_SOURCE || LIKELY(is_addressable(rank, comm)) || core == SL_PROC_NULL)
        return SL_SUCCESS;
    report_rank(name, rank, comm, ", MPI_ANY_SOURCE or MPI_PROC_NULL");
    return SL_ERR_RANK;
}

static inline int check_root(const char *name, int rank, int core, const struct comm *comm) {
    if (LIKELY(is_addressable(rank, comm))) return SL_SUCCESS;
    if (!comm->open_ranks) return report_revoked();
    if (comm_is_inter(comm) && (core == SL_ROOT || core == SL_PROC_NULL)) return SL_SUCCESS;
    report_rank(name, rank, comm, comm_is_inter(comm) ? ", MPI_ROOT or MPI_PROC_NULL" : "");
    return SL_ERR_ROOT;
}

static inline int check_live_comm(const char *name, MPI_Comm handle, const struct comm *comm) {
    int error = check_comm(name, handle, comm);
    if (error || LIKELY(comm->open_ranks) || comm->addressable) return error;
    return FAIL(SL_ERR_COMM, "%s is predefined, so it exists only from MPI_Init to MPI_Finalize",
                name);
}

static ALWAYS_INLINE int check_committed(const char *name, MPI_Datatype handle,
                                         const struct datatype *type) {
    int error = check_datatype(name, handle, type);
    if (error || LIKELY(type->committed)) return error;
    return FAIL(SL_ERR_TYPE, "%s is not committed; call MPI_Type_commit first", name);
}

/* An empty message or block needs no type. */
static inline struct datatype *block_type_in(MPI_Datatype handle) {
    struct datatype *type = datatype_in(handle);
    return LIKELY(type) || handle != MPI_DATATYPE_NULL ? type : DATATYPE(BYTE);
}

static inline int check_block_type(const char *name, MPI_Datatype handle,
                                   const struct datatype *type, int64_t count) {
    return check_committed(name, handle, count && handle == MPI_DATATYPE_NULL ? NULL : type);
}

static inline int check_buffer(const char *name, const void *buffer, int64_t count,
                               const struct datatype *type) {
    int64_t bytes;
    if (LIKELY(buffer && buffer != MPI_IN_PLACE &&
               !__builtin_mul_overflow(count, type->size, &bytes)))
        return SL_SUCCESS;
    return check_odd_buffer(name, buffer, count, type);
}

/* With MPI_BOTTOM, a displacement may be an address. */
static inline int check_block(const char *name, const void *buffer, int64_t count,
                              int64_t displacement, const struct datatype *type) {
    return !buffer && displacement ? SL_SUCCESS : check_buffer(name, buffer, count, type);
}

static inline int check_not_in_place(const char *name, const void *buffer) {
    return check_buffer(name, buffer, 0, DATATYPE(BYTE));
}

static inline int check_in_place(const char *name, const struct comm *comm, bool allowed_here) {
    if (LIKELY(allowed_here && !comm_is_inter(comm))) return SL_SUCCESS;
    return FAIL(SL_ERR_BUFFER, "%s is MPI_IN_PLACE, which %s", name,
                comm_is_inter(comm) ? "an intercommunicator does not allow"
                                    : "only the root may pass");
}

/* 0 within MPI_BOTTOM, where the types hold the addresses. */
static inline uintptr_t block_at(const void *buffer, int64_t offset, int64_t unit) {
    return buffer ? (uintptr_t)buffer + (uintptr_t)offset * (uintptr_t)unit : 0;
}

/* That this process does not send and receive in one place. Different types may interleave. */
static inline int check_apart(uintptr_t send, int64_t send_count, const struct datatype *send_type,
                              uintptr_t recv, int64_t recv_count,
                              const struct datatype *recv_type) {
    if (INTERFACE_ALLOWS_ALIASING || LIKELY(send != recv)) return SL_SUCCESS;
    if (!send || !send_count || !recv_count || send_type != recv_type || !send_type->size)
        return SL_SUCCESS;
    return FAIL(SL_ERR_BUFFER,
                "the input and the output are both at 0x%" PRIxPTR
                "; use MPI_IN_PLACE, or two buffers",
                send);
}

/* Where MPI_STATUS_IGNORE is not the null pointer, that is an error. */
static inline int check_status(const char *name, const MPI_Status *status) {
    return status == MPI_STATUS_IGNORE ? SL_SUCCESS : check_pointer(name, status);
}

static inline int check_statuses(const char *name, const MPI_Status *statuses, int count) {
    return count ? check_status(name, statuses) : SL_SUCCESS;
}

static inline int check_real_status(const char *name, const MPI_Status *status) {
    if (LIKELY(status && status != MPI_STATUS_IGNORE)) return SL_SUCCESS;
    return FAIL(SL_ERR_ARG, "%s is MPI_STATUS_IGNORE or a null pointer", name);
}

int check_weights(const char *name, const int *weights, int count);
int check_new_key(const char *name, const char *key);
