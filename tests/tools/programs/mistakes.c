/* Usage: mistakes NAME, on 4 ranks. Each is an erroneous program, except "none" and "unfreed". A
 * comment with the name marks each line that the checker must name. */
/* test: abis=standard,openmpi,mpich */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// clang-format off
#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE
#define IS(name) (strcmp(mistake, name) == 0)
enum { COUNT = 100000 };
static double a[COUNT], b[COUNT];
static int few[4];
static const char *mistake;
static int rank, size, left, right;
static MPI_Request request, other;

static MPI_Datatype pair_of(MPI_Datatype first, MPI_Datatype second) {
    MPI_Datatype pair;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){first, second}, &pair);
    MPI_Type_commit(&pair);
    return pair;
}

static void types(void) {
    MPI_Message message;
    if (IS("type") && rank == 0) MPI_Send(a, 2, MPI_INT, 1, 0, WORLD); /* type */
    if (IS("type") && rank == 1) MPI_Recv(b, 2, MPI_FLOAT, 0, 0, WORLD, IGNORE); /* type */
    if (IS("struct") && rank == 0) MPI_Send(a, 1, pair_of(MPI_INT, MPI_DOUBLE), 1, 0, WORLD); /* struct */
    if (IS("struct") && rank == 1) {
        MPI_Recv_init(b, 3, pair_of(MPI_DOUBLE, MPI_INT), MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request); /* struct */
        MPI_Start(&request);
        MPI_Wait(&request, IGNORE);
    }
    if (IS("length") && rank == 0) MPI_Send(a, 3, MPI_INT, 1, 0, WORLD); /* length */
    if (IS("length") && rank == 1) MPI_Recv(b, 2, MPI_INT, 0, 0, WORLD, IGNORE); /* length */
    if (IS("probed") && rank == 0) MPI_Send(a, 2, MPI_INT, 1, 0, WORLD); /* probed */
    if (IS("probed") && rank == 1) {
        MPI_Mprobe(0, 0, WORLD, &message, IGNORE);
        MPI_Mrecv(b, 1, MPI_DOUBLE, &message, IGNORE); /* probed */
    }
#if MPI_VERSION >= 4
    if (IS("partitioned") && rank < 2) {
        if (rank == 0) MPI_Psend_init(a, 1, 2, MPI_INT, 1, 0, WORLD, MPI_INFO_NULL, &request); /* partitioned */
        if (rank == 1) MPI_Precv_init(b, 2, 1, MPI_FLOAT, 0, 0, WORLD, MPI_INFO_NULL, &request); /* partitioned */
        MPI_Start(&request);
        if (rank == 0) MPI_Pready(0, request);
        MPI_Wait(&request, IGNORE);
    }
#endif
}

static void buffers(void) {
    if (IS("flight") && rank == 0) {
        MPI_Isend(a, COUNT, MPI_DOUBLE, 1, 0, WORLD, &request); /* flight */
        a[COUNT - 1] = 1;
        MPI_Wait(&request, IGNORE); /* flight */
    }
    if (IS("flight") && rank == 1) MPI_Recv(b, COUNT, MPI_DOUBLE, 0, 0, WORLD, IGNORE);
    if (IS("overlap")) {
        MPI_Irecv(b, 8, MPI_DOUBLE, left, 0, WORLD, &request); /* overlap */
        MPI_Irecv(b + 4, 8, MPI_DOUBLE, left, 1, WORLD, &other); /* overlap */
    }
    if (IS("alias")) MPI_Allreduce(a, a + 1, 2, MPI_DOUBLE, MPI_SUM, WORLD); /* alias */
    if (IS("entries")) {
        MPI_Datatype folded;
        MPI_Type_vector(2, 2, 1, MPI_INT, &folded);
        MPI_Type_commit(&folded);
        MPI_Irecv(b, 1, folded, left, 0, WORLD, &request); /* entries */
    }
    if (IS("variable")) MPI_Bcast(few, size + 1, MPI_INT, 0, WORLD); /* variable */
    if (IS("heap") || IS("mapped")) {
        int count = IS("heap") ? 100 : 10 * COUNT;
        double *block = calloc((size_t)count, sizeof *block);
        MPI_Irecv(block, 2 * count, MPI_DOUBLE, left, 0, WORLD, &request); /* heap mapped */
        free(block);
    }
}

static void lifetimes(void) {
    if (IS("leak")) MPI_Isend(a, 1, MPI_DOUBLE, right, 0, WORLD, &request); /* leak */
    if (IS("leak")) MPI_Recv(b, 1, MPI_DOUBLE, left, 0, WORLD, IGNORE);
    if (IS("alone")) MPI_Ibarrier(MPI_COMM_SELF, &request);
    if (IS("lost") && rank == 0) MPI_Send(a, 1, MPI_DOUBLE, 1, 7, WORLD); /* lost */
    if (IS("dropped") && rank == 0) {
        MPI_Buffer_attach(b, sizeof b);
        MPI_Bsend(a, 1, MPI_DOUBLE, 1, 7, WORLD); /* dropped */
    }
    if (IS("buffering")) MPI_Send(a, 1, MPI_DOUBLE, right, 0, WORLD); /* buffering */
    if (IS("buffering")) MPI_Recv(b, 1, MPI_DOUBLE, left, 0, WORLD, IGNORE);
    if (IS("twice")) {
        MPI_Irecv(b, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, WORLD, &request); /* twice */
        MPI_Waitall(2, (MPI_Request[]){request, request}, MPI_STATUSES_IGNORE); /* twice */
    }
    if (IS("ready")) {
        MPI_Irsend(a, 1, MPI_DOUBLE, right, 0, WORLD, &request); /* ready */
        MPI_Probe(left, 0, WORLD, IGNORE);
        MPI_Recv(b, 1, MPI_DOUBLE, left, 0, WORLD, IGNORE); /* ready */
    }
    if (IS("unfreed")) MPI_Comm_dup(WORLD, &(MPI_Comm){0}); /* unfreed */
}

static void collectives(void) {
    if (IS("operation")) MPI_Allreduce(a, b, 1, MPI_DOUBLE, rank ? MPI_SUM : MPI_MAX, WORLD); /* operation */
    if (IS("root")) MPI_Bcast(a, 1, MPI_DOUBLE, rank, WORLD); /* root */
    if (IS("order") && rank == 0) MPI_Barrier(WORLD); /* order */
    if (IS("order") && rank != 0) MPI_Bcast(a, 1, MPI_DOUBLE, 1, WORLD); /* order */
    if (IS("count")) MPI_Reduce(a, b, rank == 3 ? 2 : 1, MPI_INT, MPI_SUM, 0, WORLD); /* count */
    if (IS("blocks") && rank == 0) MPI_Gatherv(a, 1, MPI_INT, b, (int[]){1, 1, 2, 1}, (int[]){0, 2, 4, 6}, MPI_INT, 0, WORLD); /* blocks */
    if (IS("blocks") && rank != 0) MPI_Gatherv(a, 1, MPI_INT, NULL, NULL, NULL, MPI_INT, 0, WORLD); /* blocks */
    if (IS("nonblocking")) {
        MPI_Ibcast(a, 1, rank ? MPI_FLOAT : MPI_INT, 0, WORLD, &request); /* nonblocking */
        MPI_Wait(&request, IGNORE);
    }
    if (IS("grid")) MPI_Cart_create(WORLD, 2, (int[]){rank ? 1 : 4, rank ? 4 : 1}, few, 0, &(MPI_Comm){0}); /* grid */
    if (IS("undefined")) MPI_Allreduce(a, b, 1, MPI_DOUBLE, MPI_LAND, WORLD); /* undefined */
}

static void windows(void) {
    MPI_Win window;
    MPI_Group everyone;
    MPI_Comm_group(WORLD, &everyone);
    MPI_Win_create(b, sizeof b, sizeof *b, MPI_INFO_NULL, WORLD, &window);
    if (IS("epoch")) MPI_Put(a, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, window);
    MPI_Win_fence(0, window);
    if (IS("outside")) MPI_Put(a, 1, MPI_DOUBLE, 0, COUNT, 1, MPI_DOUBLE, window);
    if (IS("race") && rank) MPI_Put(a, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, window); /* race */
    if (IS("target")) MPI_Get(a, 2, MPI_INT, right, 0, 1, MPI_DOUBLE, window); /* target */
    if (IS("origin")) MPI_Put(a, 1, MPI_DOUBLE, right, 0, 1, MPI_DOUBLE, window); /* origin */
    if (IS("origin")) a[0]++;
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window); /* origin */
    MPI_Win_post(everyone, 0, window);
    MPI_Win_start(everyone, 0, window);
    if (IS("exposed") && rank == 1) MPI_Get(a, 4, MPI_DOUBLE, 0, 0, 4, MPI_DOUBLE, window); /* exposed */
    if (IS("exposed") && rank == 2) MPI_Accumulate(a, 1, MPI_DOUBLE, 0, 3, 1, MPI_DOUBLE, MPI_SUM, window); /* exposed */
    MPI_Win_complete(window);
    MPI_Win_wait(window);
    MPI_Barrier(WORLD);
    MPI_Win_lock_all(0, window);
    if (IS("unflushed")) MPI_Put(a, 1, MPI_DOUBLE, right, 0, 1, MPI_DOUBLE, window); /* unflushed */
    if (IS("unflushed")) MPI_Get(a + 1, 1, MPI_DOUBLE, right, 0, 1, MPI_DOUBLE, window); /* unflushed */
    if (IS("shared")) MPI_Put(a, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, window); /* shared */
    MPI_Barrier(WORLD);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    MPI_Group_free(&everyone);
}

static void files(void) {
    if (!IS("etype") && !IS("turns")) return;
    MPI_File file;
    MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    if (IS("etype")) MPI_File_write_at(file, rank, a, 1, MPI_FLOAT, IGNORE); /* etype */
    if (rank == 0) MPI_File_write_all(file, a, 1, MPI_INT, IGNORE); /* turns */
    if (rank != 0) MPI_File_read_all(file, a, 1, MPI_INT, IGNORE); /* turns */
}

static void *receive_in_thread(void *tag) {
    MPI_Recv(tag, 1, MPI_INT, rank, *(int *)tag, WORLD, IGNORE); /* funneled serialized */
    return NULL;
}

static void threads(void) {
    pthread_t started[2];
    int tags[] = {0, 1}, count = IS("serialized") ? 2 : IS("funneled");
    for (int i = 0; i < count; i++) pthread_create(&started[i], NULL, receive_in_thread, &tags[i]);
    for (int i = 0; i < count; i++) pthread_join(started[i], NULL);
}

int main(int argc, char **argv) {
    mistake = argv[argc - 1];
    MPI_Init_thread(NULL, NULL, IS("serialized") ? MPI_THREAD_SERIALIZED : MPI_THREAD_FUNNELED, &(int){0});
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    right = (rank + 1) % size, left = (rank + size - 1) % size;
    types(), buffers(), lifetimes(), collectives(), windows(), files(), threads();
    if (rank == 0) puts("ok");
    MPI_Finalize();
    return 0;
}
