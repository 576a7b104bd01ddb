#include "os/thread.h"

#include "base/error.h"

#include <signal.h>
#include <string.h>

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
    if (error) fatal("cannot start the thread %s: %s; check `ulimit -u`", name, strerror(error));
    pthread_setname_np(thread, name);
    return thread;
}
