/* A computation that loses a rank and still gets the same answer.
 *
 * Each rank advances its stretch of a ring of cells. Now and then all gather the whole ring, as a
 * checkpoint in memory. After a death the survivors share the ring out anew, and go on from there.
 *
 *     mpicc -O2 checkpoint.c -o checkpoint
 *     mpirun -n 4 ./checkpoint                    # nobody dies
 *     mpirun --with-ft ulfm -n 4 ./checkpoint 2   # rank 2 does */
#include <mpi-ext.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CELLS = 10000, STEPS = 1000, STEPS_PER_CHECKPOINT = 100, FATAL_STEP = 450 };

static unsigned checkpoint[CELLS];
static int doomed;

static int first_cell(int rank, int size) {
    return (int)((long)CELLS * rank / size);
}

/* Computes the next checkpoint, or returns an error. */
static int advance(MPI_Comm comm, int step, unsigned *whole) {
    static unsigned cells[CELLS + 1]; /* The first is the left neighbour's last. */
    int rank, size;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    int first = first_cell(rank, size), count = first_cell(rank + 1, size) - first;
    memcpy(cells + 1, checkpoint + first, count * sizeof *cells);
    for (int end = step + STEPS_PER_CHECKPOINT; step < end; step++) {
        if (doomed && step == FATAL_STEP) raise(SIGKILL);
        int error =
            MPI_Sendrecv(&cells[count], 1, MPI_UNSIGNED, (rank + 1) % size, 0, cells, 1,
                         MPI_UNSIGNED, (rank + size - 1) % size, 0, comm, MPI_STATUS_IGNORE);
        if (error) return error;
        for (int cell = count; cell > 0; cell--)
            cells[cell] = 31 * cells[cell] + (cells[cell - 1] >> 3);
    }
    memset(whole, 0, sizeof checkpoint);
    memcpy(whole + first, cells + 1, count * sizeof *cells);
    return MPI_Allreduce(MPI_IN_PLACE, whole, CELLS, MPI_UNSIGNED, MPI_BOR, comm);
}

int main(int argc, char **argv) {
    static unsigned next[CELLS];
    int rank, size;
    MPI_Comm comm, survivors;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    doomed = argc > 1 && strtol(argv[1], NULL, 10) == rank;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPIX_Comm_shrink(MPI_COMM_WORLD, &comm); /* A duplicate that cannot fail. */
    for (int cell = 0; cell < CELLS; cell++) checkpoint[cell] = cell;

    for (int step = 0; step < STEPS;) {
        int good = advance(comm, step, next) == MPI_SUCCESS;
        /* Only some ranks see an error. The others may be waiting for those. */
        if (!good) MPIX_Comm_revoke(comm);
        if (MPIX_Comm_agree(comm, &good) == MPI_SUCCESS && good) {
            memcpy(checkpoint, next, sizeof next);
            step += STEPS_PER_CHECKPOINT;
        } else {
            MPIX_Comm_shrink(comm, &survivors);
            MPI_Comm_free(&comm);
            comm = survivors;
        }
    }

    unsigned sum = 0;
    for (int cell = 0; cell < CELLS; cell++) sum += checkpoint[cell];
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    if (rank == 0) printf("the sum is %u, on %d ranks\n", sum, size);
    MPI_Comm_free(&comm);
    return MPI_Finalize();
}
