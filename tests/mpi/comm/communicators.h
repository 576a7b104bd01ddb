/* A check that a new communicator works. */
#pragma once

#include "mpi/check.h"

/* Its ranks, or its remote group's, are world ranks first, first + stride, ... Frees it. */
static inline void check_members_and_free(MPI_Comm comm, int first, int stride, int count) {
    int inter, members;
    MPI_Comm_test_inter(comm, &inter);
    (inter ? MPI_Comm_remote_size : MPI_Comm_size)(comm, &members);
    CHECK_EQUAL(members, count);
    int *ranks = test_allocate((size_t)count, sizeof *ranks);
    MPI_Allgather(&rank, 1, MPI_INT, ranks, 1, MPI_INT, comm);
    for (int i = 0; i < count; i++) CHECK_EQUAL(ranks[i], first + i * stride);
    free(ranks);
    MPI_Comm_free(&comm);
}

/* How many world ranks have this parity. */
static inline int count_with_parity(int parity) {
    return (size + 1 - parity) / 2;
}
