#include "reach/unwind.h"

#include "base/clock.h"
#include "diagnose/observe.h"
#include "os/thread.h"
#include "plumbing/words.h"

#include <dirent.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

/* A thread in an uninterruptible sleep, as on a lost file server, does not stop. */
enum { FRAMES = 256, STOP_PATIENCE = 2 * SECOND, STOP_POLL_MICROSECONDS = 50 };

struct walk {
    Dwfl *session;
    struct snapshot *snapshot;
    int thread, depth;
    char *python; /* The thread's traceback, or NULL. */
};

static int add_frame(Dwfl_Frame *frame, void *argument) {
    struct walk *walk = argument;
    Dwarf_Addr address, bias;
    bool is_running_there;
    if (!dwfl_frame_pc(frame, &address, &is_running_there)) return DWARF_CB_ABORT;
    if (!is_running_there) address--;
    Dwfl_Module *module = dwfl_addrmodule(walk->session, address);
    if (module && walk->python && runs_python(dwfl_module_addrname(module, address)) &&
        snapshot_add_python(walk->snapshot, walk->thread, walk->python))
        return DWARF_CB_ABORT;
    if (module && dwfl_module_getelf(module, &bias)) {
        const char *path = dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
        /* The kernel's own code has the pid in its name. */
        snapshot_add_frame(walk->snapshot, walk->thread, *path == '/' ? path : "[vdso]",
                           address - bias);
    }
    return ++walk->depth < FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

/* Unlike attaching, seizing sends no SIGSTOP, so the thread runs on even if this process dies. */
static bool stop_thread(pid_t thread, int *status) {
    if (ptrace(PTRACE_SEIZE, thread, NULL, NULL) || ptrace(PTRACE_INTERRUPT, thread, NULL, NULL))
        return false;
    int64_t deadline = clock_nanoseconds() + STOP_PATIENCE;
    pid_t changed;
    while (!(changed = waitpid(thread, status, __WALL | WNOHANG)) && clock_nanoseconds() < deadline)
        usleep(STOP_POLL_MICROSECONDS);
    return changed > 0 && WIFSTOPPED(*status);
}

static void release_thread(pid_t thread, int status) {
    bool took_a_signal = status >> 16 != PTRACE_EVENT_STOP;
    ptrace(PTRACE_DETACH, thread, NULL, (void *)(intptr_t)(took_a_signal ? WSTOPSIG(status) : 0));
}

void unwind_process(pid_t pid, const struct roots *roots, struct snapshot *snapshot) {
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = dwfl_standard_find_debuginfo};
    Dwfl *session = dwfl_begin(&callbacks);
    char *path = text_format("/proc/%d/task", pid);
    DIR *threads = opendir(path);
    free(path);
    bool ready = threads && !dwfl_linux_proc_report(session, pid) &&
                 !dwfl_report_end(session, NULL, NULL) &&
                 !dwfl_linux_proc_attach(session, pid, true);
    char python[PYTHON_STACK_BYTES];
    pid_t in_python =
        snapshot->summary.state == STATE_WAITING ? observe_python(pid, roots, python) : 0;
    for (const struct dirent *entry; ready && (entry = readdir(threads));) {
        int thread, status;
        if (!text_to_int(entry->d_name, 1, &thread) || thread_is_ours(pid, thread) ||
            !stop_thread(thread, &status))
            continue;
        dwfl_getthread_frames(
            session, thread, add_frame,
            &(struct walk){session, snapshot, thread, 0, thread == in_python ? python : NULL});
        release_thread(thread, status);
    }
    if (threads) closedir(threads);
    dwfl_end(session);
}
