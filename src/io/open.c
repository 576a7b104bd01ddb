/* Opening, closing and deleting files. */
#include "base/error.h"
#include "io/failure.h"
#include "io/file.h"
#include "io/shared.h"
#include "world/create.h"
#include "world/dynamic/dynamic.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Programs written for other libraries may name the file system, as in "lustre:/scratch/out". */
static const char *path_of(const char *name) {
    static const char prefixes[][8] = {"ufs:", "nfs:", "lustre:", "gpfs:", "xfs:", "panfs:"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncasecmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return name + strlen(prefixes[i]);
    return name;
}

static int check_mode(int mode) {
    int direction = mode & (SL_MODE_RDONLY | SL_MODE_WRONLY | SL_MODE_RDWR);
    if (__builtin_popcount((unsigned)direction) != 1)
        return FAIL(
            SL_ERR_AMODE,
            "the mode needs exactly one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR");
    if (direction == SL_MODE_RDONLY && mode & (SL_MODE_CREATE | SL_MODE_EXCL))
        return FAIL(SL_ERR_AMODE,
                    "MPI_MODE_RDONLY cannot go with MPI_MODE_CREATE or MPI_MODE_EXCL");
    if (direction == SL_MODE_RDWR && mode & SL_MODE_SEQUENTIAL)
        return FAIL(SL_ERR_AMODE, "MPI_MODE_RDWR cannot go with MPI_MODE_SEQUENTIAL");
    return SL_SUCCESS;
}

static int open_descriptor(struct file *file, bool may_create, bool *created, int64_t *size) {
    const char *path = path_of(file->name);
    int flags = O_CLOEXEC | (file->mode & SL_MODE_RDONLY   ? O_RDONLY
                             : file->mode & SL_MODE_WRONLY ? O_WRONLY
                                                           : O_RDWR);
    mode_t permissions = (mode_t)file->hints.permissions;
    if (may_create && file->mode & SL_MODE_CREATE) {
        flags |= O_CREAT;
        file->descriptor = TEMP_FAILURE_RETRY(open(path, flags | O_EXCL, permissions));
        *created = file->descriptor >= 0;
        if (!*created && (errno != EEXIST || file->mode & SL_MODE_EXCL))
            return fail_on_file(errno, "create", file->name);
    }
    if (!*created) file->descriptor = TEMP_FAILURE_RETRY(open(path, flags, permissions));
    struct stat status;
    if (file->descriptor < 0 || fstat(file->descriptor, &status))
        return fail_on_file(errno, "open", file->name);
    *size = status.st_size;
    return S_ISDIR(status.st_mode) ? fail_on_file(EISDIR, "open", file->name) : SL_SUCCESS;
}

/* The program may change its directory before it closes the file. */
static int doom(struct file *file) {
    const char *path = path_of(file->name);
    char *directory = *path == '/' ? strdup("") : getcwd(NULL, 0);
    int error = SL_SUCCESS;
    if (!directory || asprintf(&file->doomed_path, "%s/%s", directory, path) < 0) {
        file->doomed_path = NULL;
        error = fail_on_file(errno, "find the full path of", file->name);
    }
    free(directory);
    return error;
}

/* Whoever creates a file may use it whatever its permissions, but the other ranks open it afresh.
 * Returns the permissions to put back, or -1. */
static int admit_other_ranks(const struct file *file) {
    enum { OWNER = S_IRUSR | S_IWUSR };
    struct stat status;
    if (fstat(file->descriptor, &status) || (status.st_mode & OWNER) == OWNER) return -1;
    int permissions = (int)(status.st_mode & ALLPERMS);
    return fchmod(file->descriptor, (mode_t)permissions | OWNER) ? -1 : permissions;
}

/* Rank 0 goes first, since only one rank can create the file. */
static int open_on_all_ranks(struct file *file) {
    bool first = file->comm->rank == 0, created = false;
    int64_t size = 0;
    int error = file_agree(file, check_mode(file->mode), file->mode, "access mode");
    if (error) return error;
    if (first && file->mode & SL_MODE_DELETE_ON_CLOSE) error = doom(file);
    if (first && !error) error = open_descriptor(file, true, &created, &size);
    int permissions = !error && created ? admit_other_ranks(file) : -1;
    error = file_share_error(file, error);
    if (!error) {
        if (!first) error = open_descriptor(file, false, &created, &size);
        if (file->mode & SL_MODE_APPEND) file->position = file->shared_position = size;
        if (first) shared_pointer_serve(file);
        error = file_share_error(file, error);
    }
    if (permissions >= 0) fchmod(file->descriptor, (mode_t)permissions);
    if (error && created) unlink(path_of(file->name));
    return error;
}

static void destroy(struct object *object) {
    struct file *file = (struct file *)object;
    shared_pointer_withdraw(file);
    if (file->descriptor >= 0) close(file->descriptor);
    view_release(&file->view);
    if (file->comm) comm_free(file->comm);
    object_release(&file->errhandler->object);
    free(file->doomed_path);
    object_delete(object);
}

int file_open(struct comm *comm, const char *name, int mode, const struct info *info,
              struct errhandler *handler, struct file **file) {
    int error = comm_require_intra(comm);
    if (error) return error;
    size_t name_bytes = strlen(name) + 1;
    struct file *made = object_new(sizeof *made + name_bytes, OBJECT_FILE, destroy);
    if (!made) return SL_ERR_NO_MEM;
    made->errhandler = errhandler_retain(handler);
    made->name = memcpy(made + 1, name, name_bytes);
    made->descriptor = -1;
    made->mode = mode;
    made->view = view_of_bytes();
    list_init(&made->served);
    list_init(&made->collectives);
    error = comm_dup_private(comm, &made->comm);
    if (!error) {
        hints_init(made, info);
        error = open_on_all_ranks(made);
    }
    *file = error ? NULL : made;
    if (error) object_release(&made->object);
    return error;
}

int file_close(struct file *file) {
    /* Once all ranks are here, nobody needs this one's descriptor or its shared pointer. */
    int error = file_share_error(file, file_check_idle(file));
    if (file->split) request_free(file->split);
    file->split = NULL;
    shared_pointer_withdraw(file);
    if (!error) error = file_take_unheard_error(file);
    if (close(file->descriptor) && errno != EINTR) error = fail_on_file(errno, "close", file->name);
    file->descriptor = -1;
    error = file_share_error(file, error);
    if (file->doomed_path && unlink(file->doomed_path) && errno != ENOENT)
        error = fail_on_file(errno, "delete", file->name);
    if (file->mode & SL_MODE_DELETE_ON_CLOSE) error = file_share_error(file, error);
    int parting = comm_part_from_guests(file->comm);
    return parting ? parting : error;
}

int file_delete(const char *name, const struct info *info) {
    (void)info; /* No hint bears on deleting. */
    return unlink(path_of(name)) ? fail_on_file(errno, "delete", name) : SL_SUCCESS;
}
