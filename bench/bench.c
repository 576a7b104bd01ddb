/* Usage: bench near|far|any touched|raw single|multiple PATTERN:BYTES...
 * Prints "PATTERN:BYTES MICROSECONDS" for each: one step on the slowest rank, as the median of the
 * batches that began and ended with the cores placed as asked. It prints "-" if there were none. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BATCHES = 3, ATTEMPTS = 8, SECONDS_PER_ROW = 12 };
static const double BATCH_SECONDS = 0.006, PLACING_SECONDS = 0.25;

int rank, size;
double *out, *in;
bool touching;

static double time_batch(const struct pattern *pattern, int count, long steps, long *done) {
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (long i = 0; i < steps; i++) pattern->step(count, (*done)++);
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure(const char *row, const struct pattern *pattern, enum placement placement) {
    int count = (int)(strtoul(strchr(row, ':') + 1, NULL, 10) / sizeof(double)), kept = 0;
    long steps = 1, done = 0;
    double seconds[BATCHES];
    alarm(SECONDS_PER_ROW);
    if (pattern->begin) pattern->begin(count);
    for (int warm = 0; warm < 3; warm++) time_batch(pattern, count, 1, &done);
    while (time_batch(pattern, count, steps, &done) < BATCH_SECONDS) steps *= 2;
    for (int attempt = 0; attempt < ATTEMPTS && kept < BATCHES; attempt++) {
        if (!cores_are(placement, PLACING_SECONDS)) continue;
        seconds[kept] = time_batch(pattern, count, steps, &done);
        kept += cores_are(placement, 0);
    }
    if (pattern->end) pattern->end();
    qsort(seconds, (size_t)kept, sizeof *seconds, ascending);
    if (rank == 0 && kept) printf("%s %.4f\n", row, seconds[kept / 2] / steps * 1e6);
    if (rank == 0 && !kept) printf("%s -\n", row);
    fflush(stdout);
}

int main(int argc, char **argv) {
    int provided;
    bool threaded = argc > 3 && strcmp(argv[3], "multiple") == 0;
    MPI_Init_thread(&argc, &argv, threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (argc > 4) {
        enum placement placement = !strcmp(argv[1], "near")  ? NEAR
                                   : !strcmp(argv[1], "far") ? FAR
                                                             : ANY;
        touching = strcmp(argv[2], "touched") == 0;
        out = memset(aligned_alloc(4096, MAX_BYTES), 1, MAX_BYTES);
        in = memset(aligned_alloc(4096, MAX_BYTES), 1, MAX_BYTES);
        for (int arg = 4; arg < argc; arg++)
            for (const struct pattern *pattern = patterns; pattern->name; pattern++)
                if (strcspn(argv[arg], ":") == strlen(pattern->name) &&
                    strncmp(argv[arg], pattern->name, strlen(pattern->name)) == 0)
                    measure(argv[arg], pattern, placement);
    }
    MPI_Finalize();
    return 0;
}
