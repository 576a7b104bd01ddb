/* For LD_PRELOAD: makes every file system pass for Lustre. A file's layout lies in FILE.lov. As on
 * Lustre, only a file that has never been opened for writing takes one, and its stripes are
 * multiples of 64 KiB. Each write is logged in ./writes, as the rank, the offset and the length. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#pragma GCC visibility push(default)
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

enum { MAGIC = 0x0bd00bd0, LAYOUT_V1 = 0x0bd10bd0, LAYOUT_WORDS = 8, STRIPE_WORD = 6 };

static char unopened[PATH_MAX];

static int refuse(int cause) {
    errno = cause;
    return -1;
}

int fstatfs(int descriptor, struct statfs *mount) {
    int result = (int)syscall(SYS_fstatfs, descriptor, mount);
    mount->f_type = MAGIC;
    return result;
}

int statfs(const char *path, struct statfs *mount) {
    int result = (int)syscall(SYS_statfs, path, mount);
    mount->f_type = MAGIC;
    return result;
}

int fstat(int descriptor, struct stat *status) {
    int result = (int)syscall(SYS_fstat, descriptor, status);
    status->st_blksize = 4 << 20;
    return result;
}

int mknod(const char *path, mode_t mode, dev_t device) {
    int result = (int)syscall(SYS_mknodat, AT_FDCWD, path, mode, device);
    if (!result) snprintf(unopened, sizeof unopened, "%s", path);
    return result;
}

int setxattr(const char *path, const char *name, const void *value, size_t bytes, int flags) {
    uint32_t layout[LAYOUT_WORDS];
    if (flags || strcmp(name, "lustre.lov") != 0) return refuse(ENOTSUP);
    if (bytes < sizeof layout) return refuse(ERANGE);
    memcpy(layout, value, sizeof layout);
    if (layout[0] != LAYOUT_V1 || layout[STRIPE_WORD] % (64 << 10)) return refuse(EINVAL);
    if (strcmp(path, unopened) != 0) return 0;
    if (!layout[STRIPE_WORD]) layout[STRIPE_WORD] = 1 << 20;
    char kept[PATH_MAX + 8];
    snprintf(kept, sizeof kept, "%s.lov", path);
    FILE *file = fopen(kept, "w");
    return file && fwrite(layout, sizeof layout, 1, file) ? fclose(file) : -1;
}

ssize_t fgetxattr(int descriptor, const char *name, void *value, size_t room) {
    char link[64], path[PATH_MAX] = "", kept[PATH_MAX + 8];
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    if (strcmp(name, "lustre.lov") != 0 || readlink(link, path, sizeof path - 1) < 0)
        return refuse(ENOTSUP);
    snprintf(kept, sizeof kept, "%s.lov", path);
    FILE *file = fopen(kept, "r");
    if (!file) return refuse(ENODATA);
    size_t bytes = fread(value, 1, room, file);
    fclose(file);
    return (ssize_t)bytes;
}

ssize_t pwrite(int descriptor, const void *data, size_t bytes, off_t offset) {
    FILE *log = fopen("writes", "a");
    const char *rank = getenv("PMI_RANK");
    if (!log || !rank) abort();
    fprintf(log, "%s %ld %zu\n", rank, (long)offset, bytes);
    fclose(log);
    return syscall(SYS_pwrite64, descriptor, data, bytes, offset);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
