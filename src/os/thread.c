#include "os/thread.h"

#include "base/error.h"
#include "os/kernel_file.h"

#include <assert.h>
#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

struct thread_name {
    char text[17];
};

pthread_t thread_start(const char *name, void *(*run)(void *), void *argument) {
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error)
        fatal("cannot start the thread %s: %s; check memory and `ulimit -u`", name,
              strerror(error));
    assert(strlen(name) < sizeof(struct thread_name) - 1); /* Or it would not count as ours. */
    pthread_setname_np(thread, name);
    return thread;
}

static struct thread_name name_of(pid_t process, pid_t thread) {
    struct thread_name name;
    kernel_file_read(name.text, sizeof name.text, "/proc/%d/task/%d/comm", process, thread);
    return name;
}

/* The program's threads inherit the name of its first, which might start in the same way. */
bool thread_is_ours(pid_t process, pid_t thread) {
    struct thread_name first = name_of(process, process), name = name_of(process, thread);
    return strncmp(name.text, "sluice-", strlen("sluice-")) == 0 &&
           strcmp(name.text, first.text) != 0;
}

static const char ADOPTED[] = "sluice-library";

/* UCX gives its thread a name of its own. Returns the highest id. */
static pid_t rename_threads_after(pid_t known) {
    DIR *threads = opendir("/proc/self/task");
    pid_t newest = 0;
    for (const struct dirent *entry; threads && (entry = readdir(threads));) {
        pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        if (thread > newest) newest = thread;
        if (thread <= known || strcmp(name_of(getpid(), thread).text, "async\n") != 0) continue;
        char path[64];
        snprintf(path, sizeof path, "/proc/self/task/%d/comm", thread);
        FILE *name = fopen(path, "we");
        if (name) fputs(ADOPTED, name);
        if (name) fclose(name);
    }
    if (threads) closedir(threads);
    return newest;
}

/* A thread inherits the name and the mask of the one that starts it. */
struct adoption thread_adoption_begin(void) {
    struct adoption before = {.newest = rename_threads_after(INT32_MAX)};
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before.blocked);
    prctl(PR_GET_NAME, before.name);
    prctl(PR_SET_NAME, ADOPTED);
    return before;
}

void thread_adoption_end(const struct adoption *before) {
    rename_threads_after(before->newest);
    prctl(PR_SET_NAME, before->name);
    pthread_sigmask(SIG_SETMASK, &before->blocked, NULL);
}

pid_t thread_id(void) {
    static _Thread_local pid_t id;
    return id ? id : (id = (pid_t)syscall(SYS_gettid));
}
