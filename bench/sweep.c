/* Times operations over a range of sizes, to show cliffs. Usage: sweep MOST_BYTES [NAME...]
 * Prints "NAME BYTES MICROSECONDS": one step on the slowest rank, in the best of a few batches.
 * BYTES is what one rank sends to one other. The rows at the end grow a count in its place.
 * Ranks rewrite what they send, as programs do. */
#include <mpi.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_MEMORY = 64 << 20, BATCHES = 3, THREADS = 2, TRIPS_PER_THREAD = 200, FACE = 8 };
enum { LINE = 64 / sizeof(double) };
static const double BATCH_SECONDS = 0.002;

#define WORLD MPI_COMM_WORLD

static int rank, size, partner, *counts, *places;
static double *out, *in;
static MPI_Datatype shaped;
static MPI_File file;

static void trip(int count, int source, int tag) {
    if (rank < partner) MPI_Send(out, count, MPI_DOUBLE, partner, tag, WORLD);
    MPI_Recv(in + (size_t)tag * count, count, MPI_DOUBLE, source, tag, WORLD, MPI_STATUS_IGNORE);
    if (rank > partner && partner != MPI_PROC_NULL)
        MPI_Send(out, count, MPI_DOUBLE, partner, tag, WORLD);
}

static void pingpong(int count) {
    trip(count, partner, 0);
}

static void wildcard(int count) {
    if (partner != MPI_PROC_NULL) trip(count, MPI_ANY_SOURCE, 0);
}

static void two_way(int count) {
    MPI_Sendrecv(out, count, MPI_DOUBLE, (rank + 1) % size, 0, in, count, MPI_DOUBLE,
                 (rank + size - 1) % size, 0, WORLD, MPI_STATUS_IGNORE);
}

static void two_way_shaped(int count) {
    (void)count;
    MPI_Sendrecv(out, 1, shaped, partner, 0, in, 1, shaped, partner, 0, WORLD, MPI_STATUS_IGNORE);
}

static void shape_subarray(int count) {
    int rows = count / FACE + 1;
    MPI_Type_create_subarray(2, (int[]){rows, 2 * FACE}, (int[]){rows, FACE}, (int[]){0, 1},
                             MPI_ORDER_C, MPI_DOUBLE, &shaped);
}

/* Particles, of which the position and the kind are sent. */
static void shape_struct(int count) {
    MPI_Datatype fields, particle;
    MPI_Type_create_struct(2, (int[]){3, 2}, (MPI_Aint[]){0, 48},
                           (MPI_Datatype[]){MPI_DOUBLE, MPI_INT}, &fields);
    MPI_Type_create_resized(fields, 0, 64, &particle);
    MPI_Type_contiguous(count / 4, particle, &shaped);
    MPI_Type_free(&fields);
    MPI_Type_free(&particle);
}

struct errand {
    int count, tag;
};

static void *make_trips(void *argument) {
    const struct errand *errand = argument;
    for (int index = 0; index < TRIPS_PER_THREAD; index++)
        trip(errand->count, partner, errand->tag);
    return NULL;
}

static void threads(int count) {
    pthread_t ids[THREADS];
    struct errand errands[THREADS];
    for (int index = 0; index < THREADS; index++) {
        errands[index] = (struct errand){count, index};
        pthread_create(&ids[index], NULL, make_trips, &errands[index]);
    }
    for (int index = 0; index < THREADS; index++) pthread_join(ids[index], NULL);
}

static void bcast(int count) {
    static int turn;
    MPI_Bcast(out, count, MPI_DOUBLE, turn++ % size, WORLD);
}

static void reduce(int count) {
    static int turn;
    MPI_Reduce(out, in, count, MPI_DOUBLE, MPI_SUM, turn++ % size, WORLD);
}

static void allreduce(int count) {
    MPI_Allreduce(out, in, count, MPI_DOUBLE, MPI_SUM, WORLD);
}

static void reduce_scatter(int count) {
    MPI_Reduce_scatter_block(out, in, count, MPI_DOUBLE, MPI_SUM, WORLD);
}

static void scan(int count) {
    MPI_Scan(out, in, count, MPI_DOUBLE, MPI_SUM, WORLD);
}

static void gather(int count) {
    static int turn;
    MPI_Gather(out, count, MPI_DOUBLE, in, count, MPI_DOUBLE, turn++ % size, WORLD);
}

static void scatter(int count) {
    static int turn;
    MPI_Scatter(out, count, MPI_DOUBLE, in, count, MPI_DOUBLE, turn++ % size, WORLD);
}

static void allgather(int count) {
    MPI_Allgather(out, count, MPI_DOUBLE, in, count, MPI_DOUBLE, WORLD);
}

static void alltoall(int count) {
    MPI_Alltoall(out, count, MPI_DOUBLE, in, count, MPI_DOUBLE, WORLD);
}

static void alltoallv(int count) {
    for (int peer = 0; peer < size; peer++) counts[peer] = count, places[peer] = peer * count;
    MPI_Alltoallv(out, counts, places, MPI_DOUBLE, in, counts, places, MPI_DOUBLE, WORLD);
}

/* The ranks' rows lie in turn in the file. */
static void shape_file(int count) {
    MPI_Type_vector(count / FACE + 1, FACE, FACE * size, MPI_DOUBLE, &shaped);
    MPI_Type_commit(&shaped);
    MPI_File_open(WORLD, "sweep.tmp", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                  MPI_INFO_NULL, &file);
    MPI_File_set_view(file, (MPI_Offset)sizeof *out * FACE * rank, MPI_DOUBLE, shaped, "native",
                      MPI_INFO_NULL);
}

static void write_all(int count) {
    MPI_File_write_at_all(file, 0, out, count, MPI_DOUBLE, MPI_STATUS_IGNORE);
}

/* Ranks take turns to compute for `count` microseconds while their partner waits. */
static void alternate(int count) {
    for (int turn = 0; turn < 2; turn++) {
        for (double end = MPI_Wtime() + count * 1e-6; rank % 2 == turn && MPI_Wtime() < end;) {
        }
        two_way(1);
    }
}

static void probe_in_vain(int count) {
    for (int found; count--;) MPI_Iprobe(MPI_ANY_SOURCE, 1, WORLD, &found, MPI_STATUS_IGNORE);
}

/* `count` requests, whose messages are received in the opposite order. */
static void queue(int count) {
    MPI_Request *requests = malloc(((size_t)count + 1) * sizeof(MPI_Request));
    for (int tag = 0; tag < count; tag++)
        MPI_Isend(out, 1, MPI_DOUBLE, partner, tag, WORLD, &requests[tag]);
    for (int tag = count; tag--;)
        MPI_Recv(in, 1, MPI_DOUBLE, partner, tag, WORLD, MPI_STATUS_IGNORE);
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    free(requests);
}

static void communicators(int count) {
    MPI_Comm *copies = malloc(((size_t)count + 1) * sizeof(MPI_Comm));
    for (int index = 0; index < count; index++) MPI_Comm_dup(WORLD, &copies[index]);
    for (int index = 0; index < count; index++) MPI_Comm_free(&copies[index]);
    free(copies);
}

static void read_all(int count) {
    MPI_File_read_at_all(file, 0, in, count, MPI_DOUBLE, MPI_STATUS_IGNORE);
}

static void write_strided(int count) {
    MPI_File_write_at(file, 0, out, count, MPI_DOUBLE, MPI_STATUS_IGNORE);
}

static void read_strided(int count) {
    MPI_File_read_at(file, 0, in, count, MPI_DOUBLE, MPI_STATUS_IGNORE);
}

static void shape_plain_file(int count) {
    shape_file(count);
    MPI_File_set_view(file, (MPI_Offset)sizeof *out * count * rank, MPI_DOUBLE, MPI_DOUBLE,
                      "native", MPI_INFO_NULL);
}

static void open_and_close(int count) {
    for (int index = 0; index < count; index++) {
        shape_file(FACE);
        MPI_File_close(&file);
        MPI_Type_free(&shaped);
    }
}

static void make_types(int count) {
    for (int index = 0; index < count; index++) {
        (index % 2 ? shape_struct : shape_subarray)(1000);
        MPI_Type_commit(&shaped);
        MPI_Type_free(&shaped);
    }
}

static void make_windows(int count) {
    for (int index = 0; index < count; index++) {
        MPI_Win window;
        void *base;
        if (index % 2)
            MPI_Win_allocate(1 << 16, 1, MPI_INFO_NULL, WORLD, &base, &window);
        else
            MPI_Win_create(in, 1 << 16, 1, MPI_INFO_NULL, WORLD, &window);
        MPI_Win_free(&window);
    }
}

static void make_grids(int count) {
    for (int index = 0; index < count; index++) {
        MPI_Comm host, grid;
        MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
        MPI_Cart_create(host, 1, &size, (int[]){1}, 0, &grid);
        MPI_Comm_free(&host);
        MPI_Comm_free(&grid);
    }
}

static void pack(int count) {
    MPI_Pack(out, 1, shaped, in, (count + FACE) * (int)sizeof *in, &(int){0}, WORLD);
}

static const struct row {
    const char *name;
    void (*step)(int count);
    void (*shape)(int count);
    bool to_each, counted; /* It sends BYTES to every rank; its number is a count, not bytes. */
} rows[] = {
    {.name = "pingpong", .step = pingpong},
    {.name = "wildcard", .step = wildcard},
    {.name = "two-way", .step = two_way},
    {.name = "subarray", .step = two_way_shaped, .shape = shape_subarray},
    {.name = "struct", .step = two_way_shaped, .shape = shape_struct},
    {.name = "bcast", .step = bcast},
    {.name = "reduce", .step = reduce},
    {.name = "allreduce", .step = allreduce},
    {.name = "scan", .step = scan},
    {.name = "reduce-scatter", .step = reduce_scatter, .to_each = true},
    {.name = "gather", .step = gather, .to_each = true},
    {.name = "scatter", .step = scatter, .to_each = true},
    {.name = "allgather", .step = allgather, .to_each = true},
    {.name = "alltoall", .step = alltoall, .to_each = true},
    {.name = "alltoallv", .step = alltoallv, .to_each = true},
    /* The rest run only when named. */
    {.name = "write-all", .step = write_all, .shape = shape_file, .to_each = true},
    {.name = "read-all", .step = read_all, .shape = shape_file, .to_each = true},
    {.name = "write-strided", .step = write_strided, .shape = shape_file, .to_each = true},
    {.name = "read-strided", .step = read_strided, .shape = shape_file, .to_each = true},
    {.name = "write-all-plain", .step = write_all, .shape = shape_plain_file, .to_each = true},
    {.name = "read-all-plain", .step = read_all, .shape = shape_plain_file, .to_each = true},
    {.name = "write", .step = write_strided, .shape = shape_plain_file, .to_each = true},
    {.name = "read", .step = read_strided, .shape = shape_plain_file, .to_each = true},
    {.name = "pack-subarray", .step = pack, .shape = shape_subarray},
    {.name = "pack-struct", .step = pack, .shape = shape_struct},
    {.name = "files", .step = open_and_close, .counted = true},
    {.name = "types", .step = make_types, .counted = true},
    {.name = "windows", .step = make_windows, .counted = true},
    {.name = "grids", .step = make_grids, .counted = true},
    {.name = "threads", .step = threads},
    {.name = "alternate", .step = alternate, .counted = true},
    {.name = "probe", .step = probe_in_vain, .counted = true},
    {.name = "queue", .step = queue, .counted = true},
    {.name = "communicators", .step = communicators, .counted = true},
};

static double time_batch(const struct row *row, int count, long steps) {
    size_t written = row->counted ? 0 : (size_t)count * (size_t)(row->to_each ? size : 1);
    MPI_Barrier(WORLD);
    double start = MPI_Wtime();
    for (long step = 0; step < steps; step++) {
        for (size_t index = 0; index < written; index += LINE) out[index] = 1;
        row->step(count);
    }
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, WORLD);
    return seconds;
}

static void measure(const struct row *row, long number) {
    int count = (int)(row->counted ? number : number / (long)sizeof *out);
    if (row->shape) {
        row->shape(count);
        MPI_Type_commit(&shaped);
    }
    bool has_file = row->shape == shape_file || row->shape == shape_plain_file;
    if (has_file) write_all(count);
    long steps = 1;
    time_batch(row, count, 1);
    while (time_batch(row, count, steps) < BATCH_SECONDS) steps *= 2;
    double best = time_batch(row, count, steps);
    for (int batch = 1; batch < BATCHES; batch++) {
        double seconds = time_batch(row, count, steps);
        if (seconds < best) best = seconds;
    }
    if (rank == 0) printf("%s %ld %.3f\n", row->name, number, best / (double)steps * 1e6);
    if (row->shape) MPI_Type_free(&shaped);
    if (has_file) MPI_File_close(&file);
}

static void sweep(const struct row *row, long most) {
    if (row->counted) {
        for (long count = 10; count <= most; count *= 10) measure(row, count);
        return;
    }
    for (long bytes = 0; bytes <= most && bytes * (row->to_each ? size : 1) <= MOST_MEMORY;
         bytes = bytes ? 2 * bytes : (long)sizeof *out)
        measure(row, bytes);
}

static bool is_named(const char *name, int argc, char **argv) {
    for (int index = 2; index < argc; index++)
        if (!strcmp(argv[index], name)) return true;
    return false;
}

int main(int argc, char **argv) {
    int provided;
    MPI_Init_thread(&argc, &argv,
                    is_named("threads", argc, argv) ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                    &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    partner = (rank ^ 1) < size ? rank ^ 1 : MPI_PROC_NULL;
    long most = argc > 1 ? strtol(argv[1], NULL, 0) : MOST_MEMORY;
    size_t room = 2 * (size_t)MOST_MEMORY + 4096,
           used = (size_t)most * (size_t)size < room ? (size_t)most * (size_t)size : room;
    out = calloc(1, room), in = calloc(1, room);
    counts = calloc((size_t)size, sizeof *counts), places = calloc((size_t)size, sizeof *places);
    if (!out || !in || !counts || !places) return MPI_Abort(WORLD, 1);
    /* Untouched pages would all be the same page of zeroes. */
    for (size_t index = 0; index < used / sizeof *out; index++) out[index] = 1;
    bool usual = argc <= 2;
    for (size_t index = 0; index < sizeof rows / sizeof *rows; index++) {
        usual &= rows[index].step != write_all;
        if (usual || is_named(rows[index].name, argc, argv)) sweep(&rows[index], most);
    }
    return MPI_Finalize();
}
