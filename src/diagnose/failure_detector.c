#include "diagnose/failure_detector.h"

#include "base/error.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "boot/protocol.h"
#include "diagnose/debug_record.h"
#include "diagnose/report.h"
#include "os/futex.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>

static bool watching;

void failure_detector_open(void) {
    struct stat space;
    watching = job.local_size > 1 && settings.on_deadlock != DEADLOCK_IGNORE &&
               !getenv(LAUNCHER_VARIABLE) && !stat("/proc/self/ns/pid", &space);
    if (watching) debug_record_of(job.local_rank)->pid_space = space.st_ino;
}

static bool has_failed(int local_rank) {
    const struct debug_record *record = debug_record_of(local_rank);
    const struct rank_entry *entry = segment_entry(local_rank);
    return record->mark == DEBUG_RECORD_MARK &&
           record->pid_space == debug_record_of(job.local_rank)->pid_space && kill(entry->pid, 0) &&
           errno == ESRCH && !entry->closed;
}

/* Each rank watches the next. */
int64_t failure_detector_poll(int64_t now) {
    if (!watching) return FOREVER;
    int64_t delay = settings.deadlock_delay * MILLISECOND, rested = now - wait_state.rest.since;
    if (rested < delay) return delay - rested;
    int next = (job.local_rank + 1) % job.local_size;
    if (!has_failed(next)) return delay;
    watching = false;
    warn_user(
        "deadlock: rank %d on %s has exited without calling MPI_Finalize, so the job cannot finish",
        segment_entry(next)->rank, boot_host_name(job.host));
    if (settings.on_deadlock == DEADLOCK_END) boot_abort(DEADLOCK_STATUS);
    return FOREVER;
}
