/* What the tests of several jobs share. Each program spawns itself, and names the child's part. */
#pragma once

#include "mpi/check.h"

#define WORLD MPI_COMM_WORLD

static char *own_program;
static MPI_Comm parent;

/* Returns the part that this process was spawned to play, or "" in the first job. */
static inline const char *family_start(char **arguments) {
    test_start();
    own_program = arguments[0];
    MPI_Comm_get_parent(&parent);
    return parent == MPI_COMM_NULL ? "" : arguments[1];
}

static inline MPI_Comm spawn(char *part, int count, MPI_Comm comm) {
    MPI_Comm children;
    MPI_Comm_spawn(own_program, (char *[]){part, NULL}, count, MPI_INFO_NULL, 0, comm, &children,
                   MPI_ERRCODES_IGNORE);
    return children;
}

/* Every member of each group sends `count` numbers to every member of the other. */
static inline void check_all_pairs(MPI_Comm inter, int count) {
    int own, others;
    MPI_Comm_rank(inter, &own);
    MPI_Comm_remote_size(inter, &others);
    int *out = test_allocate((size_t)others * (size_t)count, sizeof *out);
    int *in = test_allocate((size_t)others * (size_t)count, sizeof *in);
    for (int i = 0; i < others * count; i++) out[i] = own * 100 + i / count + i % count;
    MPI_Alltoall(out, count, MPI_INT, in, count, MPI_INT, inter);
    for (int i = 0; i < others * count; i++) CHECK_EQUAL(in[i], i / count * 100 + own + i % count);
    free(out);
    free(in);
}

static inline void check_and_disconnect(MPI_Comm *inter, int others) {
    int remote_size;
    MPI_Comm_remote_size(*inter, &remote_size);
    CHECK_EQUAL(remote_size, others);
    check_all_pairs(*inter, 1);
    MPI_Comm_disconnect(inter);
    CHECK(*inter == MPI_COMM_NULL);
}
