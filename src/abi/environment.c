#include "abi/environment.h"

#include "abi/error_codes.h"
#include "abi/raise.h"
#include "base/clock.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "check/calls.h"
#include "io/representation.h"
#include "memory/gpu.h"
#include "world/world.h"

#include <stdio.h>

static void release_front_end(void) {
    if (world_is_running()) return;
    errhandler_set(&default_file.object, &errors_return);
    representations_finalize();
    object_tables_trim();
}

/* The program may have used sessions, or never started MPI. Its error codes outlive both. */
__attribute__((destructor)) static void release_at_exit(void) {
    release_front_end();
    if (!world_is_running()) error_codes_clear();
}

int abi_started(int error) {
    if (UNLIKELY(settings.check) && !error) check_open();
    if (UNLIKELY(job.keeps_ledger) && !error) profile_open();
    return error;
}

int abi_finalize(void) {
    int error = world_finalize();
    if (!error) release_front_end();
    return error;
}

int abi_abort(int code) {
    boot_abort(code);
}

/* From the first use, since a double holding the time since boot loses the last digits. */
double abi_wtime(void) {
    static _Atomic int64_t origin;
    int64_t now = clock_nanoseconds(), start = atomic_load_explicit(&origin, memory_order_relaxed);
    if (UNLIKELY(!start) && atomic_compare_exchange_strong(&origin, &start, now - 1))
        start = now - 1;
    return (double)(now - start) * (1.0 / SECOND);
}

double abi_wtick(void) {
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC, &tick);
    return (double)tick.tv_sec + (double)tick.tv_nsec / SECOND;
}

int abi_get_abi_version(int *major, int *minor) {
#ifdef MPI_ABI_VERSION
    *major = MPI_ABI_VERSION;
    *minor = MPI_ABI_SUBVERSION;
#else
    *major = *minor = -1;
#endif
    return SL_SUCCESS;
}

struct type_size {
    const char *key;
    const struct datatype *type;
};

static int describe_sizes(const struct type_size *sizes, size_t count, struct info **info) {
    struct info *made;
    int error = info_create(&made);
    for (size_t i = 0; i < count && !error; i++)
        error = info_set_number(made, sizes[i].key, sizes[i].type->size);
    return info_hand_over(made, error, info);
}

int abi_get_info(struct info **info) {
    const struct type_size sizes[] = {{"mpi_aint_size", DATATYPE(AINT)},
                                      {"mpi_count_size", DATATYPE(COUNT)},
                                      {"mpi_offset_size", DATATYPE(OFFSET)}};
    return describe_sizes(sizes, COUNT_OF(sizes), info);
}

int abi_get_fortran_info(struct info **info) {
    static const char optional_types[][16] = {
        "logical1", "logical2", "logical4",  "logical8",  "logical16",     "integer1", "integer2",
        "integer4", "integer8", "integer16", "real2",     "real4",         "real8",    "real16",
        "complex4", "complex8", "complex16", "complex32", "double_complex"};
    const struct type_size sizes[] = {{"mpi_logical_size", DATATYPE(LOGICAL)},
                                      {"mpi_integer_size", DATATYPE(INTEGER)},
                                      {"mpi_real_size", DATATYPE(REAL)},
                                      {"mpi_double_precision_size", DATATYPE(DOUBLE_PRECISION)}};
    struct info *made = NULL;
    int error = describe_sizes(sizes, COUNT_OF(sizes), &made);
    for (size_t i = 0; i < COUNT_OF(optional_types) && !error; i++) {
        char key[SL_MAX_INFO_KEY];
        snprintf(key, sizeof key, "mpi_%.15s_supported", optional_types[i]);
        error = info_set(made, key, "true");
    }
    return info_hand_over(made, error, info);
}

int abi_get_fortran_booleans(int size, void *true_value, void *false_value, int *is_set) {
    if (size < 1 || size > 16 || size & (size - 1))
        return FAIL(SL_ERR_ARG, "logical_size is %d; it must be 1, 2, 4, 8 or 16", size);
    memset(false_value, 0, (size_t)size);
    memset(true_value, 0, (size_t)size);
    ((char *)true_value)[__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 0 : size - 1] = 1;
    *is_set = true;
    return SL_SUCCESS;
}

int abi_refuse_fortran_change(void) {
    return FAIL(SL_ERR_ABI, "Fortran's types are already set, to those of gfortran");
}

#ifdef MPIX_GPU_SUPPORT_CUDA
int abi_query_gpu(int type, int *is_supported) {
    if (type < MPIX_GPU_SUPPORT_CUDA || type > MPIX_GPU_SUPPORT_HIP)
        return FAIL(SL_ERR_ARG, "gpu_type is %d; it must be an MPIX_GPU_SUPPORT_ constant", type);
    *is_supported = type != MPIX_GPU_SUPPORT_ZE &&
                    gpu_is_supported(type == MPIX_GPU_SUPPORT_CUDA ? GPU_CUDA : GPU_ROCM);
    return SL_SUCCESS;
}
#endif
