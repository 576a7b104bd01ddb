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

static struct bytes layout, own_record;

static int join(void) {
    job = (struct job){.size = 1, .host_processors = boot_usable_processors()};
    job.universe_size = job.host_processors;
    struct utsname system;
    uname(&system);
    int error = boot_make_identity(&job.id, job.secret);
    if (!error) error = boot_make_segment(&job.segment_fd);
    struct bytes name = {0};
    put_text(&name, system.nodename);
    boot_write_layout(&layout, 1, NULL, 1, reader_of(&name));
    bytes_free(&name);
    return error ? error : boot_read_layout(reader_of(&layout));
}

static int exchange(const void *record, size_t bytes) {
    own_record.length = 0;
    bytes_append(&own_record, record, bytes);
    return SL_SUCCESS;
}

static struct reader host_record(int host) {
    (void)host;
    return reader_of(&own_record);
}

static void leave(void) {
    bytes_free(&layout);
    bytes_free(&own_record);
}

const struct boot_method boot_alone = {
    .join = join, .exchange = exchange, .host_record = host_record, .leave = leave};
