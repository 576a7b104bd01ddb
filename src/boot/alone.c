/* A process with no launcher is a job of one. */
#include "base/error.h"
#include "boot/method.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/utsname.h>

int boot_make_identity(uint32_t *id, uint8_t secret[JOB_SECRET_BYTES]) {
    do {
        if (getentropy(id, sizeof *id) || getentropy(secret, JOB_SECRET_BYTES))
            return FAIL(SL_ERR_OTHER, "cannot make the job's secret: %s", strerror(errno));
    } while (*id == 0);
    return SL_SUCCESS;
}

int boot_make_segment(int *fd) {
    *fd = memfd_create("sluice", MFD_CLOEXEC);
    if (*fd < 0) return FAIL(SL_ERR_OTHER, "cannot make shared memory: %s", strerror(errno));
    return SL_SUCCESS;
}

static int join(void) {
    job = (struct job){.size = 1, .host_processors = boot_usable_processors()};
    job.universe_size = job.host_processors;
    struct utsname system;
    uname(&system);
    int error = boot_make_identity(&job.id, job.secret);
    if (!error) error = boot_make_segment(&job.segment_fd);
    struct bytes layout = {0};
    put_int(&layout, 1);
    put_text(&layout, system.nodename);
    if (!error) error = boot_read_layout(&(struct reader){layout.data, layout.length, false});
    bytes_free(&layout);
    return error;
}

static int exchange(const void *record, size_t bytes, struct bytes *records) {
    bytes_append(records, record, bytes);
    return SL_SUCCESS;
}

const struct boot_method boot_alone = {.join = join, .exchange = exchange};
