/* For tests of the tool interface, whose calls return their errors. */
#pragma once

#include "mpi/check.h"

#define CHECK_OK(call) CHECK_EQUAL(call, MPI_SUCCESS)

static inline void open_tools(void) {
    int provided;
    CHECK_OK(MPI_T_init_thread(MPI_THREAD_SINGLE, &provided));
}

static inline MPI_T_cvar_handle cvar_named(const char *name) {
    int index, count;
    MPI_T_cvar_handle handle;
    CHECK_OK(MPI_T_cvar_get_index(name, &index));
    CHECK_OK(MPI_T_cvar_handle_alloc(index, NULL, &handle, &count));
    return handle;
}
