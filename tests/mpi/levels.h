/* The levels that the library shows through the tool interface. */
#pragma once

#include "mpi/check.h"

static inline unsigned long long read_level(const char *name) {
    MPI_T_pvar_session session;
    MPI_T_pvar_handle handle;
    unsigned long long level = -1;
    int index, count;
    MPI_T_init_thread(MPI_THREAD_SINGLE, &count);
    CHECK_EQUAL(MPI_T_pvar_get_index(name, MPI_T_PVAR_CLASS_LEVEL, &index), MPI_SUCCESS);
    MPI_T_pvar_session_create(&session);
    MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count);
    MPI_T_pvar_read(session, handle, &level);
    MPI_T_pvar_session_free(&session);
    MPI_T_finalize();
    return level;
}
