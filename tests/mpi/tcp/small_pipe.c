/* A rank whose pipe may not grow lends no pages through it, and its long messages arrive. */
/* test: settings=transports=tcp abis=standard skip=budget,tcp,hosts */
#include "mpi/check.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

#define INTERPOSED __attribute__((visibility("default")))

static int refusals, splices;

/* As for a user who is over pipe-user-pages-soft. */
INTERPOSED int fcntl(int fd, int cmd, ...) {
    va_list arguments;
    va_start(arguments, cmd);
    long argument = va_arg(arguments, long);
    va_end(arguments);
    if (cmd != F_SETPIPE_SZ) return (int)syscall(SYS_fcntl, fd, cmd, argument);
    refusals++;
    errno = EPERM;
    return -1;
}

INTERPOSED ssize_t vmsplice(int fdout, const struct iovec *iov, size_t count, unsigned flags) {
    splices++;
    return syscall(SYS_vmsplice, fdout, iov, count, flags);
}

int main(void) {
    static int data[1 << 18];
    test_start();
    for (int count = LENGTH(data); count > 1000; count /= 4) {
        data[count - 1] = rank;
        MPI_Sendrecv_replace(data, count, MPI_INT, !rank, 0, !rank, 0, MPI_COMM_WORLD,
                             MPI_STATUS_IGNORE);
        CHECK_EQUAL(data[count - 1], !rank);
    }
    CHECK_EQUAL(refusals, 1);
    CHECK_EQUAL(splices, 0);
    return test_finish();
}
