#include "os/thread.h"

#include "base/error.h"
#include "os/kernel_file.h"

#include <assert.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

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

/* A thread inherits the name of the one that starts it. */
struct thread_name thread_adoption_begin(void) {
    struct thread_name own = {""};
    prctl(PR_GET_NAME, own.text);
    prctl(PR_SET_NAME, "sluice-library");
    return own;
}

void thread_adoption_end(struct thread_name own) {
    prctl(PR_SET_NAME, own.text);
}

pid_t thread_id(void) {
    static _Thread_local pid_t id;
    return id ? id : (id = gettid());
}
