#include "os/thread.h"

#include "base/error.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

enum { NAME_BYTES = 17 };

pthread_t thread_start(const char *name, void *(*run)(void *)) {
    return thread_start_with(name, run, NULL);
}

pthread_t thread_start_with(const char *name, void *(*run)(void *), void *argument) {
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error)
        fatal("cannot start the thread %s: %s; check memory and `ulimit -u`", name,
              strerror(error));
    pthread_setname_np(thread, name);
    return thread;
}

static void read_name(pid_t process, pid_t thread, char name[NAME_BYTES]) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/comm", process, thread);
    FILE *file = fopen(path, "re");
    if (!file || !fgets(name, NAME_BYTES, file)) *name = '\0';
    if (file) fclose(file);
}

/* The program's threads inherit the name of its first, which might start in the same way. */
bool thread_is_ours(pid_t process, pid_t thread) {
    char first[NAME_BYTES], name[NAME_BYTES];
    read_name(process, process, first);
    read_name(process, thread, name);
    return strncmp(name, "sluice-", strlen("sluice-")) == 0 && strcmp(name, first) != 0;
}
