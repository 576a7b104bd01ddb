/* The size and modes of an open file, and how its ranks agree on an outcome. */
#include "io/file.h"

#include "base/error.h"
#include "coll/coll.h"
#include "datatype/op.h"
#include "engine/wait.h"
#include "io/failure.h"
#include "io/range.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { REASON_BYTES = 320 };

void file_await_collectives(struct file *file) {
    struct wait wait = wait_begin(NULL);
    while (!list_empty(&file->collectives)) wait_step(&wait);
    wait_end(&wait);
}

int file_pool(struct file *file, int error, int64_t value, struct extremes *extremes) {
    struct comm *comm = file->comm;
    char own_reason[REASON_BYTES], reason[REASON_BYTES];
    snprintf(own_reason, sizeof own_reason, "%s", error ? error_detail() : "");
    file_await_collectives(file);
    /* One maximum finds the lowest rank that failed, with its class, and both extreme values. */
    int64_t most[] = {error ? (int64_t)(comm->size - comm->rank) << 32 | error : 0, value, ~value};
    int failure = coll_allreduce(COLL_IN_PLACE, most, COUNT_OF(most), DATATYPE(INT64_T), OP(MAX),
                                 comm, COLL_NOW);
    if (failure) return failure;
    if (most[0]) {
        int culprit = comm->size - (int)(most[0] >> 32);
        failure = coll_bcast_bytes(comm->rank == culprit ? own_reason : reason, REASON_BYTES,
                                   culprit, comm, COLL_NOW);
        if (error) return FAIL(error, "%s", own_reason);
        return failure ? failure
                       : FAIL((int)(uint32_t)most[0], "on rank %d of the file's group: %s", culprit,
                              reason);
    }
    *extremes = (struct extremes){~most[2], most[1]};
    return SL_SUCCESS;
}

int file_agree(struct file *file, int error, int64_t value, const char *what) {
    struct extremes values = {0};
    error = file_pool(file, error, value, &values);
    if (error || values.least == values.most) return error;
    return FAIL(SL_ERR_NOT_SAME,
                "all ranks must give the same %s, but they give from %" PRId64 " to %" PRId64, what,
                values.least, values.most);
}

int file_agree_on_locks(struct file *file, int error, bool doubts, bool *doubted) {
    int64_t domain = 0;
    if (!error && doubts) {
        int number = OUTSIDE_LOCK(mount_lock_domain(file->descriptor, &domain));
        if (number)
            error = fail_on_file(number, "get the locks needed to write safely to", file->name);
    }
    struct extremes domains = {0};
    error = file_pool(file, error, domain, &domains);
    *doubted = domains.most;
    if (error || domains.most <= LOCKS_AT_SERVER || domains.least == domains.most) return error;
    return FAIL(
        SL_ERR_IO,
        "several hosts cannot write safely to \"%.200s\": its mount keeps locks within a host "
        "(nolock, local_lock or localflock); mount it with locks, or use another file system",
        file->name);
}

int file_check_idle(const struct file *file) {
    if (!file->split) return SL_SUCCESS;
    return FAIL(SL_ERR_IO, "a split collective on \"%.200s\" has begun; make its _end call first",
                file->name);
}

int file_check_writable(const struct file *file) {
    if (!(file->mode & SL_MODE_RDONLY)) return SL_SUCCESS;
    return FAIL(SL_ERR_READ_ONLY, "\"%.200s\" was opened with MPI_MODE_RDONLY", file->name);
}

int file_check_seekable(const struct file *file) {
    if (!(file->mode & SL_MODE_SEQUENTIAL)) return SL_SUCCESS;
    return FAIL(SL_ERR_UNSUPPORTED_OPERATION,
                "\"%.200s\" was opened with MPI_MODE_SEQUENTIAL, which allows access only through "
                "the shared pointer",
                file->name);
}

/* Returns 0 or an errno value. */
static int try_to_resize(int descriptor, int64_t size, bool reserve) {
    if (!reserve) return ftruncate(descriptor, size) ? errno : 0;
    int number = size ? posix_fallocate(descriptor, 0, size) : 0;
    /* Where a file system cannot reserve, as before NFS 4.2, libc reads what is there. */
    struct stat status;
    if (number != EBADF || fstat(descriptor, &status)) return number;
    return size > status.st_size
               ? posix_fallocate(descriptor, status.st_size, size - status.st_size)
               : 0;
}

/* An NFS client goes by the size that it has cached, and its own writes must not widen. */
static int resize_here(struct file *file, int64_t size, bool reserve) {
    int number = range_lock(file, true, 0, INT64_MAX);
    if (number) return number;
    if (file->file_system == FILE_SYSTEM_NFS) number = mount_revalidate(file->descriptor);
    if (!number)
        while ((number = try_to_resize(file->descriptor, size, reserve)) == EINTR) continue;
    int unlocking = range_unlock(file, true);
    return number ? number : unlocking;
}

int file_resize(struct file *file, int64_t size, enum resize how) {
    int error = file_check_writable(file);
    if (!error) error = file_check_seekable(file);
    if (!error && size < 0)
        error = FAIL(SL_ERR_ARG, "the size is %" PRId64 ", but must be at least 0", size);
    error = file_agree(file, error, size, "size");
    if (error) return error;
    int number =
        OUTSIDE_LOCK(file->comm->rank == 0 ? resize_here(file, size, how == RESIZE_RESERVE) : 0);
    return file_share_error(file, number ? fail_on_file(number, "resize", file->name) : SL_SUCCESS);
}

/* In atomic mode this counts as a read of the whole file. */
int file_measure(struct file *file, int64_t *size) {
    struct stat status = {0};
    int number = file->atomic ? range_lock(file, file->mode & SL_MODE_WRONLY, 0, INT64_MAX) : 0;
    if (number) return number;
    if (file->file_system == FILE_SYSTEM_NFS) number = mount_revalidate(file->descriptor);
    if (!number && fstat(file->descriptor, &status)) number = errno;
    if (file->atomic) range_unlock(file, false);
    if (!number) *size = status.st_size;
    return number;
}

int file_get_size(struct file *file, int64_t *size) {
    int number = OUTSIDE_LOCK(file_measure(file, size));
    return number ? fail_on_file(number, "find the size of", file->name) : SL_SUCCESS;
}

int file_take_unheard_error(struct file *file) {
    int number = file->unheard;
    file->unheard = 0;
    return number ? fail_on_file(number, "finish a freed request's write to", file->name)
                  : SL_SUCCESS;
}

static int sync_here(const struct file *file) {
    /* A device that has nothing to flush answers EINVAL. */
    if (!(file->mode & SL_MODE_RDONLY) && TEMP_FAILURE_RETRY(fsync(file->descriptor)) &&
        errno != EINVAL)
        return errno;
    if (file->file_system != FILE_SYSTEM_NFS) return 0;
    mount_drop_cache(file->descriptor);
    return mount_revalidate(file->descriptor);
}

int file_sync(struct file *file) {
    file_await_collectives(file);
    int number = OUTSIDE_LOCK(sync_here(file));
    int error = number ? fail_on_file(number, "flush", file->name) : file_take_unheard_error(file);
    /* Another rank may have written this one's data. */
    return file_share_error(file, error);
}

int file_set_atomicity(struct file *file, int atomic) {
    int error = file_agree(file, SL_SUCCESS, atomic != 0, "atomicity");
    bool doubts = file->file_system == FILE_SYSTEM_LUSTRE && !(file->mode & SL_MODE_RDONLY);
    if (!error && atomic) error = file_agree_on_locks(file, SL_SUCCESS, doubts, &doubts);
    if (!error) file->atomic = atomic;
    return error;
}
