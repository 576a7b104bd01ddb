/* Times common MPI operations. Usage: bench NAME...
 * Prints "NAME MICROSECONDS" for each: the time of one step, as the median of
 * several batches on the slowest rank. Senders rewrite what they send and
 * receivers read what they got, as programs do; a wrong value aborts the job. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_BYTES = 8 << 20, LINE = 64 / sizeof(double), WINDOW = 64, DEPTH = 4096, BATCHES = 5 };
static const double BATCH_SECONDS = 0.04;
static int rank, size;
static double *out, *in;
static MPI_Request requests[DEPTH];
static MPI_Datatype column;
static MPI_Win allocated, created;
static double *allocated_base, *created_base;

static void expect(double got, double want) {
    if (got == want) return;
    fprintf(stderr, "rank %d: got %g, expected %g\n", rank, got, want);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static void produce(int count, double value) {
    for (int i = 0; i < count; i += LINE) out[i] = value;
}

static void consume(const double *data, int count, double value) {
    for (int i = 0; i < count; i += LINE) expect(data[i], value);
}

static void pingpong(int count, long step) {
    for (int sender = 0; sender < 2; sender++) {
        if (rank == sender) {
            produce(count, step);
            MPI_Send(out, count, MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD);
        } else {
            MPI_Recv(in, count, MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            consume(in, count, step);
        }
    }
}

static void stream(int count, long step) {
    if (rank == 0) produce(WINDOW * count, step);
    for (int i = 0; i < WINDOW; i++) {
        if (rank == 0)
            MPI_Isend(out + i * count, count, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, &requests[i]);
        else
            MPI_Irecv(in + i * count, count, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &requests[i]);
    }
    MPI_Waitall(WINDOW, requests, MPI_STATUSES_IGNORE);
    if (rank == 0) {
        MPI_Recv(NULL, 0, MPI_BYTE, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else {
        consume(in, WINDOW * count, step);
        MPI_Send(NULL, 0, MPI_BYTE, 0, 1, MPI_COMM_WORLD);
    }
}

/* Messages arrive in the opposite order to the receives that wait for them. */
static void deep_queue(int count, long step) {
    if (rank == 1)
        for (int i = 0; i < count; i++)
            MPI_Irecv(in + i, 1, MPI_DOUBLE, 0, i, MPI_COMM_WORLD, &requests[i]);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        produce(1, step);
        for (int i = count; i--;) MPI_Send(out, 1, MPI_DOUBLE, 1, i, MPI_COMM_WORLD);
    } else {
        MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
        consume(in, count, step);
    }
}

static void strided(int count, long step) {
    produce(count * LINE, step);
    MPI_Sendrecv(out, 1, column, !rank, 0, in, 1, column, !rank, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    consume(in, count * LINE, step);
}

static void halo(int count, long step) {
    int left = (rank + size - 1) % size, right = (rank + 1) % size;
    produce(2 * count, step);
    MPI_Irecv(in, count, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(in + count, count, MPI_DOUBLE, right, 1, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(out, count, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(out + count, count, MPI_DOUBLE, left, 1, MPI_COMM_WORLD, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    consume(in, 2 * count, step);
}

static void barrier(int count, long step) {
    (void)count, (void)step;
    MPI_Barrier(MPI_COMM_WORLD);
}

static void allreduce(int count, long step) {
    produce(count, step);
    MPI_Allreduce(out, in, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    consume(in, count, (double)step * size);
}

static void iallreduce(int count, long step) {
    produce(count, step);
    MPI_Iallreduce(out, in, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    consume(in, count, (double)step * size);
}

static void bcast(int count, long step) {
    int root = (int)(step % size);
    if (rank == root) produce(count, step);
    MPI_Bcast(out, count, MPI_DOUBLE, root, MPI_COMM_WORLD);
    consume(out, count, step);
}

static void alltoall(int count, long step) {
    produce(count * size, step);
    MPI_Alltoall(out, count, MPI_DOUBLE, in, count, MPI_DOUBLE, MPI_COMM_WORLD);
    consume(in, count * size, step);
}

static void comm_split(int count, long step) {
    MPI_Comm reversed;
    int new_rank;
    (void)count, (void)step;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    MPI_Comm_rank(reversed, &new_rank);
    expect(new_rank, size - 1 - rank);
    MPI_Comm_free(&reversed);
}

static void accumulate_fence(int count, long step) {
    produce(count, 1);
    if (step == 0) memset(created_base, 0, MAX_BYTES);
    MPI_Win_fence(0, created);
    MPI_Accumulate(out, count, MPI_DOUBLE, (rank + 1) % size, 0, count, MPI_DOUBLE, MPI_SUM,
                   created);
    MPI_Win_fence(0, created);
    consume(created_base, count, step + 1);
}

static void fetch_add(int count, long step) {
    double one = 1, before;
    int target = (rank + 1) % size;
    (void)count;
    if (step == 0) {
        *allocated_base = 0;
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Win_lock(MPI_LOCK_SHARED, target, 0, allocated);
    MPI_Fetch_and_op(&one, &before, MPI_DOUBLE, target, 0, MPI_SUM, allocated);
    MPI_Win_unlock(target, allocated);
    expect(before, step);
}

static const struct test {
    const char *name;
    void (*step)(int count, long step);
    int doubles;
} tests[] = {
    {"pingpong-8B", pingpong, 1},
    {"pingpong-1K", pingpong, 128},
    {"pingpong-32K", pingpong, 4096},
    {"pingpong-4M", pingpong, 524288},
    {"stream-64x8B", stream, 1},
    {"stream-64x64K", stream, 8192},
    {"deep-queue-4096", deep_queue, DEPTH},
    {"strided-4096x8B", strided, 4096},
    {"halo-8K", halo, 1024},
    {"barrier", barrier, 0},
    {"allreduce-8B", allreduce, 1},
    {"allreduce-32K", allreduce, 4096},
    {"allreduce-4M", allreduce, 524288},
    {"iallreduce-8B", iallreduce, 1},
    {"bcast-256K", bcast, 32768},
    {"alltoall-1K", alltoall, 128},
    {"alltoall-256K", alltoall, 32768},
    {"comm-split", comm_split, 0},
    {"accumulate-fence-8K", accumulate_fence, 1024},
    {"lock-fetch-add", fetch_add, 1},
};

static double time_batch(const struct test *test, long steps, long *done) {
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (long i = 0; i < steps; i++) test->step(test->doubles, (*done)++);
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure(const struct test *test) {
    long steps = 1, done = 0;
    double seconds[BATCHES];
    if (test->step == accumulate_fence)
        MPI_Win_create(created_base, MAX_BYTES, sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD,
                       &created);
    if (test->step == fetch_add)
        MPI_Win_allocate(64, sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD, &allocated_base,
                         &allocated);
    time_batch(test, 1, &done);
    while (time_batch(test, steps, &done) < BATCH_SECONDS) steps *= 2;
    for (int i = 0; i < BATCHES; i++) seconds[i] = time_batch(test, steps, &done);
    qsort(seconds, BATCHES, sizeof *seconds, ascending);
    if (rank == 0) printf("%s %.4f\n", test->name, seconds[BATCHES / 2] / steps * 1e6);
    fflush(stdout);
    if (test->step == accumulate_fence) MPI_Win_free(&created);
    if (test->step == fetch_add) MPI_Win_free(&allocated);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    out = calloc(1, MAX_BYTES), in = calloc(1, MAX_BYTES), created_base = calloc(1, MAX_BYTES);
    MPI_Type_vector(4096, 1, LINE, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
    for (int arg = 1; arg < argc; arg++)
        for (size_t i = 0; i < sizeof tests / sizeof *tests; i++)
            if (strcmp(argv[arg], tests[i].name) == 0) measure(&tests[i]);
    MPI_Type_free(&column);
    MPI_Finalize();
    return 0;
}
