/* Takes the place of os/futex.c, os/thread.c, boot/pmi/pmi.c and a few of the C library's calls,
 * by being linked ahead of them. The rest of the library is as it ships. */
#include "boot/pmi/pmi.h"
#include "os/futex.h"
#include "os/thread.h"
#include "simulation/world.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *now) {
    (void)clock;
    world.now++;
    *now = (struct timespec){world.now / SECOND, world.now % SECOND};
    return 0;
}

int sched_yield(void) {
    fibre_yield();
    return 0;
}

/* Only membarrier comes this way, and fibres need none. */
long syscall(long number, ...) {
    (void)number;
    return 0;
}

int pthread_join(pthread_t thread, void **result) {
    (void)result;
    if (thread) fibre_join((struct fibre *)thread);
    return 0;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

void futex_wait(_Atomic uint32_t *word, uint32_t expected, int64_t nanoseconds) {
    fibre_futex_wait(word, expected, nanoseconds);
}

void futex_wake_all(_Atomic uint32_t *word) {
    (void)word;
    fibre_futex_wake();
}

/* The other threads block on real descriptors, so they never run. */
pthread_t thread_start_with(const char *name, void *(*run)(void *), void *argument) {
    return strcmp(name, "sluice-helper") ? 0 : (pthread_t)fibre_start(run, argument);
}

pthread_t thread_start(const char *name, void *(*run)(void *)) {
    return thread_start_with(name, run, NULL);
}

static bool offered(void) {
    return true;
}

static int join(void) {
    static const char *const names[SIMULATED_RANKS_MAX] = {"a", "b", "c", "d", "e", "f", "g"};
    job = (struct job){.id = 1,
                       .rank = fibre_rank(),
                       .size = world.size,
                       .universe_size = world.size,
                       .host_processors = world.host_processors,
                       .segment_fd = dup(world.segment_of_host[world.host_of[fibre_rank()]])};
    return boot_set_layout(world.host_count, names, world.host_of);
}

static void leave(void) {
}

static void end_job(int code) {
    (void)code;
    _exit(EXIT_FAILURE);
}

static int exchange(const void *record, size_t bytes) {
    if (job.local_rank == 0) {
        bytes_append(&world.records[job.host], record, bytes);
        world.record_count++;
    }
    while (world.record_count < world.host_count) fibre_yield();
    return 0;
}

static const void *host_record(int host, size_t *bytes) {
    *bytes = world.records[host].length;
    return world.records[host].data;
}

const struct boot_way boot_by_pmi = {.offered = offered,
                                     .join = join,
                                     .leave = leave,
                                     .end_job = end_job,
                                     .exchange = exchange,
                                     .host_record = host_record};
