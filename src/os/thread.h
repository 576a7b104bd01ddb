/* The library's own threads. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

/* The thread takes none of the program's signals. Ends the job if it cannot be started. */
pthread_t thread_start(const char *name, void *(*run)(void *), void *argument);

/* Whether a process's thread was started by these, which the names that they are given must show by
 * starting with "sluice-". */
bool thread_is_ours(pid_t process, pid_t thread);

/* Between these, the threads that a library starts count as ours, and take no signals either. */
struct adoption {
    char name[17];
    sigset_t blocked;
    pid_t newest;
};
struct adoption thread_adoption_begin(void);
void thread_adoption_end(const struct adoption *before);

/* The kernel's id of the calling thread. */
pid_t thread_id(void);

/* Goes between two looks at a word that another processor will change. */
static inline void processor_relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb"); /* `yield` takes no time, and callers count looks to tell it. */
#endif
}
