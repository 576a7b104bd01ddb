/* Threads use every part of the library at once, each with objects of its own. */
/* test: ranks=1,3 */
#include "mpi/io/files.h"

#include <pthread.h>

enum { THREADS = 4, ROUNDS = 4, LONG_COUNT = 20000 };

struct worker {
    pthread_t thread;
    int index;
    MPI_Comm comm;
    void (*work)(const struct worker *self, int round);
};

static struct worker workers[THREADS];

static void *repeat_work(void *worker) {
    const struct worker *self = worker;
    for (int round = 0; round < ROUNDS; round++) self->work(self, round);
    return NULL;
}

static void on_threads(void (*work)(const struct worker *self, int round)) {
    for (int i = 0; i < THREADS; i++) {
        workers[i].work = work;
        CHECK(!pthread_create(&workers[i].thread, NULL, repeat_work, &workers[i]));
    }
    for (int i = 0; i < THREADS; i++) pthread_join(workers[i].thread, NULL);
}

static void reduce(MPI_Comm comm, int value, int count, bool blocking) {
    int *values = test_allocate((size_t)count, sizeof *values);
    MPI_Request request = MPI_REQUEST_NULL;
    values[count - 1] = value;
    if (blocking)
        MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT, MPI_SUM, comm);
    else
        MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_INT, MPI_SUM, comm, &request);
    MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
    CHECK_EQUAL(values[count - 1], value * size);
    free(values);
}

static void run_collectives(const struct worker *self, int round) {
    for (int step = 0; step < 8; step++)
        reduce(self->comm, self->index + round + step, step % 4 ? 1 : LONG_COUNT, step % 3);
}

static void make_communicators(const struct worker *self, int round) {
    MPI_Comm made;
    MPI_Group all;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Comm_group(MPI_COMM_WORLD, &all);
    switch ((self->index + round) % 4) {
    case 0: MPI_Comm_dup(self->comm, &made); break;
    case 1: MPI_Comm_idup(self->comm, &made, &request); break;
    case 2: MPI_Comm_split(self->comm, 0, -rank, &made); break;
    default: MPI_Comm_create_group(MPI_COMM_WORLD, all, self->index, &made);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    reduce(made, self->index, 1, true);
    MPI_Comm_free(&made);
    MPI_Group_free(&all);
}

static void use_a_window(const struct worker *self, int round) {
    int cell = 0, added = self->index + 1;
    MPI_Win window;
    MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, self->comm, &window);
    round % 2 ? MPI_Win_fence(0, window) : MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Accumulate(&added, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, window);
    round % 2 ? MPI_Win_fence(0, window) : MPI_Win_unlock(0, window);
    MPI_Win_free(&window);
    CHECK_EQUAL(cell, rank ? 0 : added * size);
}

static void use_a_file(const struct worker *self, int round) {
    char name[] = {(char)('a' + self->index), (char)('0' + round), '\0'};
    int out[] = {rank, self->index, round}, in[3];
    MPI_File file;
    CHECK_EQUAL(MPI_File_open(self->comm, name, TEMPORARY, MPI_INFO_NULL, &file), MPI_SUCCESS);
    interleave(file, MPI_INT, sizeof(int), round % 2 ? "native" : "external32");
    CHECK_EQUAL(MPI_File_write_all(file, out, 3, MPI_INT, MPI_STATUS_IGNORE), MPI_SUCCESS);
    CHECK_EQUAL(MPI_File_read_at_all(file, 0, in, 3, MPI_INT, MPI_STATUS_IGNORE), MPI_SUCCESS);
    CHECK(!memcmp(in, out, sizeof in));
    MPI_File_close(&file);
}

static void make_a_mistake(const struct worker *self, int round) {
    char expected[32], text[MPI_MAX_ERROR_STRING];
    int wrong = 1000 * (self->index + 1) + round, length;
    MPI_Comm_set_errhandler(self->comm, MPI_ERRORS_RETURN);
    int code = MPI_Send(NULL, 0, MPI_INT, wrong, 0, self->comm);
    MPI_Barrier(self->comm);
    MPI_Error_string(code, text, &length);
    snprintf(expected, sizeof expected, "dest is %d", wrong);
    CHECK(strstr(text, expected));
}

static MPI_Request never_matched;

static void *wait_until_cancelled(void *cancelled) {
    MPI_Status status;
    MPI_Wait(&(MPI_Request){never_matched}, &status);
    MPI_Test_cancelled(&status, cancelled);
    return NULL;
}

static void a_cancel_wakes_a_thread_that_waits(void) {
    pthread_t waiter;
    int cancelled = false;
    MPI_Irecv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &never_matched);
    CHECK(!pthread_create(&waiter, NULL, wait_until_cancelled, &cancelled));
    usleep(30000);
    MPI_Cancel(&never_matched);
    pthread_join(waiter, NULL);
    CHECK(cancelled);
}

#if MPI_VERSION >= 4
static MPI_Request sending, receiving;
static int out[THREADS * ROUNDS], in[THREADS * ROUNDS];

static void pass_a_partition(const struct worker *self, int round) {
    int part = round * THREADS + self->index;
    out[part] = part + 1;
    MPI_Pready(part, sending);
}

static void each_fills_its_own_partitions(void) {
    MPI_Psend_init(out, LENGTH(out), 1, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD,
                   MPI_INFO_NULL, &sending);
    MPI_Precv_init(in, LENGTH(in), 1, MPI_INT, (rank + size - 1) % size, 0, MPI_COMM_WORLD,
                   MPI_INFO_NULL, &receiving);
    MPI_Start(&receiving);
    MPI_Start(&sending);
    on_threads(pass_a_partition);
    MPI_Wait(&receiving, MPI_STATUS_IGNORE);
    MPI_Wait(&sending, MPI_STATUS_IGNORE);
    for (int part = 0; part < LENGTH(in); part++) CHECK_EQUAL(in[part], part + 1);
    MPI_Request_free(&sending);
    MPI_Request_free(&receiving);
}
#endif

/* Neighbouring threads are in different parts. */
static void do_each_in_turn(const struct worker *self, int round) {
    void (*const parts[])(const struct worker *, int) = {run_collectives, make_communicators,
                                                         use_a_window, use_a_file};
    for (int step = 0; step < LENGTH(parts); step++)
        parts[(self->index / 2 + step) % LENGTH(parts)](self, round);
}

static void collective_calls_on_different_objects_do_not_mix(void) {
    on_threads(do_each_in_turn);
}

static void each_reads_its_own_error(void) {
    on_threads(make_a_mistake);
}

int main(void) {
    test_start_threads(MPI_THREAD_MULTIPLE);
    enter_directory();
    for (int i = 0; i < THREADS; i++) {
        workers[i].index = i;
        MPI_Comm_dup(MPI_COMM_WORLD, &workers[i].comm);
    }
    RUN(collective_calls_on_different_objects_do_not_mix);
    RUN(each_reads_its_own_error);
    RUN(a_cancel_wakes_a_thread_that_waits);
#if MPI_VERSION >= 4
    RUN(each_fills_its_own_partitions);
#endif
    for (int i = 0; i < THREADS; i++) MPI_Comm_free(&workers[i].comm);
    leave_directory();
    return test_finish();
}
