/* Shows that a large-count call reads all 64 bits of its counts, without gigabytes of data. */
#pragma once

#include "mpi/check.h"

#define FOUR_BILLION ((MPI_Count)1 << 32)

enum { COUNT = 2, BLOCKS = 8, UNTOUCHED = -1 };

static MPI_Count count, counts[BLOCKS];

static inline void set_counts(MPI_Count value) {
    count = value;
    for (int block = 0; block < BLOCKS; block++) counts[block] = value;
}

/* The call, which uses `count` or `counts`, refuses a negative count whose low half is COUNT. It
 * then runs with COUNT. */
#define WIDE(call)                                                                          \
    (set_counts(COUNT - FOUR_BILLION), CHECK_CLASS(call, MPI_ERR_COUNT), set_counts(COUNT), \
     CHECK_CLASS(call, MPI_SUCCESS))

static inline void start_returning_errors(void) {
    test_start();
    CHECK(size <= BLOCKS);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
}

static inline void await(MPI_Request *request) {
    CHECK_CLASS(MPI_Wait(request, MPI_STATUS_IGNORE), MPI_SUCCESS);
}

/* Checks a block of COUNT numbers that rise from `first`, and wipes it for the next call. */
static inline void take_block(int *block, int first) {
    for (int i = 0; i < COUNT; i++) {
        CHECK_EQUAL(block[i], first + i);
        block[i] = UNTOUCHED;
    }
}
