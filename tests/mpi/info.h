/* Makes and checks info objects. */
#pragma once

#include "mpi/check.h"

static inline MPI_Info info_with(const char *key, const char *value) {
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    return info;
}

static inline void check_info_and_free(MPI_Info info, const char *key, const char *expected) {
    char value[MPI_MAX_INFO_VAL + 1];
    int found, length;
    MPI_Info_get_valuelen(info, key, &length, &found);
    CHECK(found && length == (int)strlen(expected));
    MPI_Info_get(info, key, length, value, &found);
    CHECK(!strcmp(value, expected));
    MPI_Info_free(&info);
}
