/* A rank serves others during each of the file system's calls. Here those last until rank 0 has got
 * through to the caller: to rank 1's window by its helper, and to a second thread of rank 2. */
/* test: ranks=3 abis=standard */
#undef _FORTIFY_SOURCE
#include "files.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <sys/syscall.h>

enum call { OPEN, CLOSE, READ, WRITE, SYNC, TRUNCATE, RESERVE, LOCK, DELETE, CONVERT, CALLS };
enum { COUNT = 1 << 15, DONE = 1 };

static const char name[] = "slow";
static atomic_int slow_descriptor = -1, made[CALLS];
static volatile int visits;

__attribute__((no_sanitize("thread"))) static void linger(enum call call, bool is_slow) {
    if (!is_slow) return;
    for (int before = visits; visits < before + 2;) usleep(100);
    made[call]++;
}

#pragma GCC visibility push(default)
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

int open(const char *path, int flags, ...) {
    linger(OPEN, strcmp(path, name) == 0);
    int descriptor = openat(AT_FDCWD, path, flags, 0600);
    if (strcmp(path, name) == 0) slow_descriptor = descriptor;
    return descriptor;
}

int close(int descriptor) {
    linger(CLOSE, descriptor == slow_descriptor);
    if (descriptor == slow_descriptor) slow_descriptor = -1;
    return (int)syscall(SYS_close, descriptor);
}

ssize_t pread(int descriptor, void *to, size_t bytes, off_t place) {
    linger(READ, descriptor == slow_descriptor);
    return syscall(SYS_pread64, descriptor, to, bytes, place);
}

ssize_t pwrite(int descriptor, const void *from, size_t bytes, off_t place) {
    linger(WRITE, descriptor == slow_descriptor);
    return syscall(SYS_pwrite64, descriptor, from, bytes, place);
}

int fsync(int descriptor) {
    linger(SYNC, descriptor == slow_descriptor);
    return (int)syscall(SYS_fsync, descriptor);
}

int ftruncate(int descriptor, off_t bytes) {
    linger(TRUNCATE, descriptor == slow_descriptor);
    return (int)syscall(SYS_ftruncate, descriptor, bytes);
}

int posix_fallocate(int descriptor, off_t place, off_t bytes) {
    linger(RESERVE, descriptor == slow_descriptor);
    return posix_fallocate64(descriptor, place, bytes);
}

int fcntl(int descriptor, int command, ...) {
    va_list arguments;
    va_start(arguments, command);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    linger(LOCK, descriptor == slow_descriptor);
    return (int)syscall(SYS_fcntl, descriptor, command, argument);
}

int unlink(const char *path) {
    linger(DELETE, strcmp(path, name) == 0);
    return unlinkat(AT_FDCWD, path, 0);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
#pragma GCC visibility pop

static int store(void *memory, MPI_Datatype type, int count, void *stored, MPI_Offset position,
                 void *state) {
    int bytes;
    linger(CONVERT, !state);
    MPI_Type_size(type, &bytes);
    memcpy(stored, (char *)memory + position * bytes, (size_t)count * bytes);
    return MPI_SUCCESS;
}

static int measure(MPI_Datatype type, MPI_Aint *extent, void *state) {
    (void)state;
    return MPI_Type_get_extent(type, &(MPI_Aint){0}, extent);
}

static void access_in_each_way(MPI_File file) {
    static int out[COUNT], in[COUNT];
    MPI_Request request;
    out[COUNT - 1]++;
    MPI_File_write_at_all(file, 0, out, COUNT, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_iwrite_at_all(file, 0, out, COUNT, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_read_at(file, 0, in, COUNT, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read_at_all(file, 0, in, COUNT, MPI_INT, MPI_STATUS_IGNORE);
    in[COUNT - 1] = 0;
    MPI_File_read_at_all_begin(file, 0, in, COUNT, MPI_INT);
    MPI_File_read_at_all_end(file, in, MPI_STATUS_IGNORE);
    CHECK_EQUAL(in[COUNT - 1], out[COUNT - 1]);
}

static void use_a_file(MPI_Comm pair) {
    MPI_File file;
    int place;
    MPI_Comm_rank(pair, &place);
    MPI_Register_datarep("slow", MPI_CONVERSION_FN_NULL, store, measure, NULL);
    MPI_File_open(pair, name, CREATE, MPI_INFO_NULL, &file);
    MPI_File_preallocate(file, 1);
    MPI_File_set_size(file, 0);
    MPI_File_set_view(file, (MPI_Offset)sizeof(int[COUNT]) * place, MPI_INT, MPI_INT, "slow",
                      MPI_INFO_NULL);
    access_in_each_way(file);
    set_hint(file, "romio_cb_read", "enable");
    set_hint(file, "romio_cb_write", "enable");
    access_in_each_way(file);
    MPI_File_set_atomicity(file, true);
    access_in_each_way(file);
    MPI_File_sync(file);
    MPI_File_close(&file);
    if (place == 0) MPI_File_delete(name, MPI_INFO_NULL);
    for (int call = 0; call < CALLS; call++)
        CHECK(made[call] || (place && (call == TRUNCATE || call == RESERVE || call == DELETE)));
    MPI_Barrier(pair);
    if (place == 0) MPI_Send(NULL, 0, MPI_INT, 0, DONE, MPI_COMM_WORLD);
}

/* A nonblocking collective, since it needs more of the library than a receive does. */
static int swap_verdicts(MPI_Comm callers, int done) {
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, &done, 1, MPI_INT, MPI_MAX, callers, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return done;
}

__attribute__((no_sanitize("thread"))) static void *answer(void *callers) {
    while (!swap_verdicts(*(MPI_Comm *)callers, false)) visits++;
    return NULL;
}

static void visit(MPI_Comm callers, MPI_Win window, MPI_Aint address) {
    MPI_Request request;
    MPI_Irecv(NULL, 0, MPI_INT, 1, DONE, MPI_COMM_WORLD, &request);
    for (int done = false, count = 1; !swap_verdicts(callers, done); count++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
        MPI_Put(&count, 1, MPI_INT, 1, address, 1, MPI_INT, window);
        MPI_Win_unlock(1, window);
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
}

int main(void) {
    const char *own = getenv("OMPI_COMM_WORLD_RANK");
    test_start_threads(own && *own == '2' ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    enter_directory();
    MPI_Comm pair, callers;
    MPI_Win window;
    pthread_t second = 0;
    MPI_Aint address = (MPI_Aint)&visits;
    MPI_Comm_split(MPI_COMM_WORLD, rank > 0, 0, &pair);
    MPI_Comm_split(MPI_COMM_WORLD, rank != 1, 0, &callers);
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_attach(window, (void *)&visits, sizeof visits);
    MPI_Bcast(&address, 1, MPI_AINT, 1, MPI_COMM_WORLD);
    if (rank == 2) CHECK(pthread_create(&second, NULL, answer, &callers) == 0);
    if (rank == 0) visit(callers, window, address);
    if (rank > 0) use_a_file(pair);
    if (rank == 2) pthread_join(second, NULL);
    MPI_Win_free(&window);
    MPI_Comm_free(&callers);
    MPI_Comm_free(&pair);
    leave_directory();
    return test_finish();
}
