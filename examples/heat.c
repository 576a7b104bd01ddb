/* Heat spreading through a square plate whose edges are kept cold.
 *
 * Each rank owns a band of rows, and swaps its border rows with its neighbours at every step. The
 * plate starts as one sine wave, whose decay is known exactly, so the program checks its answer.
 *
 *     mpicc -O2 heat.c -o heat -lm && mpirun -n 4 ./heat */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 256, STEPS = 4000 };

/* A row has a cold point at each end. A band has a spare row above and below. */
typedef double row[SIDE + 2];

static const double DIFFUSION = 0.2, ANGLE = 3.14159265358979323846 / (SIDE + 1);

static double initial_heat(int y, int x) {
    return sin(ANGLE * y) * sin(ANGLE * x);
}

static void swap_borders(row *band, int rows, int above, int below) {
    MPI_Sendrecv(band[1], SIDE + 2, MPI_DOUBLE, above, 0, band[rows + 1], SIDE + 2, MPI_DOUBLE,
                 below, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(band[rows], SIDE + 2, MPI_DOUBLE, below, 0, band[0], SIDE + 2, MPI_DOUBLE, above,
                 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void diffuse(row *next, row *now, int rows) {
    for (int y = 1; y <= rows; y++)
        for (int x = 1; x <= SIDE; x++) {
            double around = now[y - 1][x] + now[y + 1][x] + now[y][x - 1] + now[y][x + 1];
            next[y][x] = now[y][x] + DIFFUSION * (around - 4 * now[y][x]);
        }
}

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size > SIDE) {
        if (rank == 0) fprintf(stderr, "heat: use at most %d ranks\n", SIDE);
        MPI_Finalize();
        return EXIT_FAILURE;
    }

    int first = SIDE * rank / size, rows = SIDE * (rank + 1) / size - first;
    int above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    int below = rank < size - 1 ? rank + 1 : MPI_PROC_NULL;
    static row bands[2][SIDE + 2];
    for (int y = 1; y <= rows; y++)
        for (int x = 1; x <= SIDE; x++) bands[0][y][x] = initial_heat(first + y, x);

    double began = MPI_Wtime();
    for (int step = 0; step < STEPS; step++) {
        swap_borders(bands[step % 2], rows, above, below);
        diffuse(bands[(step + 1) % 2], bands[step % 2], rows);
    }
    double seconds = MPI_Wtime() - began;

    double left = pow(1 - 4 * DIFFUSION * (1 - cos(ANGLE)), STEPS), error = 0;
    for (int y = 1; y <= rows; y++)
        for (int x = 1; x <= SIDE; x++)
            error = fmax(error, fabs(bands[STEPS % 2][y][x] - left * initial_heat(first + y, x)));
    MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d steps of a %d x %d plate on %d ranks took %.3f s.\n"
               "%.1f%% of the heat is left, within %.0e of the exact answer.\n",
               STEPS, SIDE, SIDE, size, seconds, 100 * left, error);
    MPI_Finalize();
    return error < 1e-9 ? EXIT_SUCCESS : EXIT_FAILURE;
}
