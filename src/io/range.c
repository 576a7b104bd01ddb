/* The locks belong to the open file and not to the process, so closing the file under another
 * handle does not drop them. A rank's threads share them, and so take turns. */
#include "io/range.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static int set_lock(const struct file *file, short kind, int64_t start, int64_t bytes) {
    struct flock range = {.l_type = kind, .l_whence = SEEK_SET, .l_start = start, .l_len = bytes};
    return TEMP_FAILURE_RETRY(fcntl(file->descriptor, F_OFD_SETLKW, &range)) ? errno : 0;
}

int range_lock(struct file *file, bool writing, int64_t start, int64_t bytes) {
    if (!range_locks_needed(file)) return 0;
    pthread_mutex_lock(&file->range_turn);
    int number = set_lock(file, writing ? F_WRLCK : F_RDLCK, start, bytes);
    if (number) pthread_mutex_unlock(&file->range_turn);
    return number;
}

int range_unlock(struct file *file, bool wrote) {
    if (!range_locks_needed(file)) return 0;
    /* Unlocking would flush too, but would not say if the server is full. */
    bool flushes = wrote && file->file_system == FILE_SYSTEM_NFS;
    int flushing = flushes && TEMP_FAILURE_RETRY(fdatasync(file->descriptor)) ? errno : 0;
    int unlocking = set_lock(file, F_UNLCK, 0, 0);
    pthread_mutex_unlock(&file->range_turn);
    return flushing ? flushing : unlocking;
}
