#include "os/threads_survey.h"

#include "os/kernel_file.h"
#include "os/thread.h"

#include <dirent.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

struct pass {
    enum threads_state state;
    long listed;
    unsigned long digest; /* Changes if one of the threads surveyed has run. */
};

static long status_field(pid_t thread, const char *name) {
    char status[8192];
    kernel_file_read(status, sizeof status, "/proc/self/task/%d/status", thread);
    const char *field = strstr(status, name);
    return field ? strtol(field + strlen(name), NULL, 10) : -1;
}

/* The file has the number and arguments of the call that the thread is blocked in, or a word. */
static enum threads_state state_of(pid_t thread) {
    char text[256], *rest;
    kernel_file_read(text, sizeof text, "/proc/self/task/%d/syscall", thread);
    long call = strtol(text, &rest, 10);
    if (rest == text) return THREADS_AT_WORK;
    unsigned long arguments[4];
    for (size_t i = 0; i < COUNT_OF(arguments); i++) arguments[i] = strtoul(rest, &rest, 16);
    if (call == SYS_futex && !arguments[3])
        return arguments[1] & FUTEX_PRIVATE_FLAG ? THREADS_PARKED : THREADS_WAITING;
#ifdef SYS_epoll_wait
    if (call == SYS_epoll_wait) return THREADS_WAITING;
#endif
    return call == SYS_epoll_pwait ? THREADS_WAITING : THREADS_AT_WORK;
}

static struct pass look(bool (*is_excused)(pid_t thread)) {
    DIR *threads = opendir("/proc/self/task");
    if (!threads) return (struct pass){.state = THREADS_AT_WORK};
    struct pass pass = {.state = THREADS_NONE};
    for (const struct dirent *entry; pass.state != THREADS_AT_WORK && (entry = readdir(threads));) {
        pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        if (!thread) continue;
        pass.listed++;
        if (thread == thread_id() || (is_excused && is_excused(thread)) ||
            thread_is_ours(getpid(), thread))
            continue;
        enum threads_state state = state_of(thread);
        if (state > pass.state) pass.state = state;
        long sleeps = status_field(thread, "\nvoluntary_ctxt_switches:");
        pass.digest += (unsigned long)thread << 32 | (uint32_t)sleeps;
    }
    closedir(threads);
    return pass;
}

/* A listing can miss a thread that takes over from another, but the kernel's count cannot. */
enum threads_state threads_survey(bool (*is_excused)(pid_t thread)) {
    struct pass first = look(is_excused);
    if (first.state == THREADS_AT_WORK) return THREADS_AT_WORK;
    long count = status_field(thread_id(), "\nThreads:");
    struct pass second = look(is_excused);
    bool steady = first.listed == count && second.listed == count && first.digest == second.digest;
    return steady ? second.state : THREADS_AT_WORK;
}
