/* Moving the individual and shared file pointers. */
#include "base/error.h"
#include "io/access.h"

#include <inttypes.h>

static int resolve(struct file *file, int64_t current, int64_t offset, int whence,
                   int64_t *position) {
    int64_t origin = whence == SL_SEEK_CUR ? current : 0, size;
    if (whence == SL_SEEK_END) {
        int error = file_get_size(file, &size);
        if (error) return error;
        origin = view_offset_of_end(&file->view, size);
    }
    if (offset < -origin || offset > INT64_MAX - origin)
        return FAIL(SL_ERR_ARG,
                    "moving by %" PRId64 " from offset %" PRId64
                    " would leave the range from 0 to 2^63 - 1",
                    offset, origin);
    *position = origin + offset;
    return SL_SUCCESS;
}

int file_seek(struct file *file, int64_t offset, int whence) {
    return resolve(file, file->position, offset, whence, &file->position);
}

int file_seek_shared(struct file *file, int64_t offset, int whence) {
    int error = file_agree(file, file_check_seekable(file), offset, "offset");
    if (error) return error;
    if (file->comm->rank == 0)
        error = resolve(file, file->shared_position, offset, whence, &file->shared_position);
    return file_agree(file, error, whence, "origin");
}
