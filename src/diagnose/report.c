#include "diagnose/report.h"

#include "base/error.h"
#include "base/prefix.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "diagnose/observe.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* They keep a snapshot to a page or two. */
enum { ITEMS_PER_QUEUE = 16, FRAMES = 32 };

static void add_own_stack(struct snapshot *snapshot) {
    void *returns[FRAMES];
    char path[PATH_MAX];
    const struct link_map *named = NULL;
    int count = backtrace(returns, FRAMES);
    for (int i = 0; i < count; i++) {
        char *call = (char *)returns[i] - 1;
        Dl_info symbol;
        struct link_map *module;
        if (!dladdr1(call, &symbol, (void **)&module, RTLD_DL_LINKMAP) || !module) continue;
        if (module != named && !realpath(*module->l_name ? module->l_name : "/proc/self/exe", path))
            snprintf(path, sizeof path, "%s (deleted)", symbol.dli_fname);
        named = module;
        snapshot_add_frame(snapshot, 0, path, (uintptr_t)call - module->l_addr);
    }
}

void report_own_snapshot(void) {
    struct snapshot snapshot = {0};
    struct bytes packed = {0};
    observe_rank(OBSERVE_SELF, segment_entry(job.local_rank), ITEMS_PER_QUEUE, &snapshot);
    add_own_stack(&snapshot);
    put_snapshot(&packed, &snapshot);
    struct debug_record *record = debug_record_of(job.local_rank);
    if (record->snapshot) segment_free(record->snapshot, record->snapshot_bytes);
    record->snapshot = segment_allocate(packed.length);
    record->snapshot_bytes = record->snapshot ? packed.length : 0;
    memcpy(segment_at(record->snapshot), packed.data, record->snapshot_bytes);
    bytes_free(&packed);
    snapshot_free(&snapshot);
    /* The job may be about to end, and the program's last words often explain why. */
    if (ftrylockfile(stdout)) return;
    fflush(stdout);
    funlockfile(stdout);
}

/* A program of its own, so that no rank ever loads elfutils. Returns an errno. */
static int run_inspector(char *path, char *verdict, const struct bytes *snapshots) {
    int input = memfd_create("snapshots", MFD_CLOEXEC);
    if (input < 0) return errno;
    char id[16], size[16];
    snprintf(id, sizeof id, "%08x", job.id);
    snprintf(size, sizeof size, "%d", job.size);
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_adddup2(&streams, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&streams, STDERR_FILENO, STDOUT_FILENO);
    pid_t inspector = 0;
    int error =
        pwrite(input, snapshots->data, snapshots->length, 0) < 0
            ? errno
            : posix_spawn(&inspector, path, &streams, NULL,
                          (char *[]){path, "--standstill", verdict, id, size, NULL}, environ);
    if (!error) TEMP_FAILURE_RETRY(waitpid(inspector, NULL, 0));
    posix_spawn_file_actions_destroy(&streams);
    close(input);
    return error;
}

void report_standstill(const struct bytes *snapshots, bool proved) {
    bool ends = proved && settings.on_deadlock == DEADLOCK_END;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" INSPECTOR_PATH, install_prefix() ? install_prefix() : "");
    int error = run_inspector(path, ends ? "ended" : proved ? "kept" : "suspected", snapshots);
    if (error)
        warn_user("%s: all ranks are blocked; to say where, Sluice needs to run %s: %s",
                  proved ? "deadlock" : "possible deadlock", path, strerror(error));
    if (settings.check == 1) /* On, and not just warning. */
        warn_user("the checker buffers no send: a rank that waits in one has sent a message that "
                  "is never received, or the program finishes only thanks to buffering");
    if (ends) boot_abort(DEADLOCK_STATUS);
}
