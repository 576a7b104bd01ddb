/* What the file tests share: a directory of their own, which must be empty at the end. */
#pragma once

#include "mpi/check.h"

#include <sys/stat.h>
#include <unistd.h>

enum { CREATE = MPI_MODE_CREATE | MPI_MODE_RDWR, TEMPORARY = CREATE | MPI_MODE_DELETE_ON_CLOSE };

static char directory[] = "io-test-XXXXXX";

static inline void enter_directory(void) {
    if (rank == 0) CHECK(mkdtemp(directory) && chmod(directory, 0755) == 0);
    MPI_Bcast(directory, sizeof directory, MPI_CHAR, 0, MPI_COMM_WORLD);
    CHECK(chdir(directory) == 0);
}

static inline void leave_directory(void) {
    CHECK(chdir("..") == 0);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) CHECK(rmdir(directory) == 0);
}

/* Errors on the file end the job. */
static inline MPI_File open_file(const char *name, int mode) {
    MPI_File file;
    CHECK_EQUAL(MPI_File_open(MPI_COMM_WORLD, name, mode, MPI_INFO_NULL, &file), MPI_SUCCESS);
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    return file;
}

static inline void set_hint(MPI_File file, const char *key, const char *value) {
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    MPI_File_set_info(file, info);
    MPI_Info_free(&info);
}

/* Shows this rank every `size`-th element, from its own. */
static inline void interleave(MPI_File file, MPI_Datatype type, MPI_Aint bytes,
                              const char *representation) {
    MPI_Datatype spaced;
    MPI_Type_create_resized(type, 0, size * bytes, &spaced);
    MPI_Type_commit(&spaced);
    MPI_File_set_view(file, rank * bytes, type, spaced, representation, MPI_INFO_NULL);
    MPI_Type_free(&spaced);
}

static inline int count_of(const MPI_Status *status, MPI_Datatype type) {
    int count;
    MPI_Get_count(status, type, &count);
    return count;
}

/* Reads a file without MPI, once all ranks are here. Returns its length, up to `room`. */
static inline size_t read_plainly(const char *name, void *contents, size_t room) {
    MPI_Barrier(MPI_COMM_WORLD);
    FILE *stream = fopen(name, "rb");
    CHECK(stream != NULL);
    size_t bytes = fread(contents, 1, room, stream);
    fclose(stream);
    MPI_Barrier(MPI_COMM_WORLD);
    return bytes;
}
