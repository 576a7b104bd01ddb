/* Takes the place of a few of the C library's calls and of boot/pmi/pmi.c, by being linked ahead of
 * them. */
#include "layout.h"
#include "os/futex.h"
#include "simulation/world.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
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

int sched_getcpu(void) {
    return fibre_rank() % world.host_processors;
}

/* Any other call, such as membarrier, does nothing. */
long syscall(long number, ...) {
    if (number != SYS_futex) return 0;
    va_list arguments;
    va_start(arguments, number);
    const _Atomic uint32_t *word = va_arg(arguments, _Atomic uint32_t *);
    if (va_arg(arguments, int) == FUTEX_WAIT) {
        uint32_t expected = va_arg(arguments, uint32_t);
        const struct timespec *limit = va_arg(arguments, struct timespec *);
        fibre_futex_wait(word, expected, limit ? limit->tv_sec * SECOND + limit->tv_nsec : FOREVER);
    } else {
        fibre_futex_wake();
    }
    va_end(arguments);
    return 0;
}

static struct thread {
    void *(*run)(void *), *argument;
    struct fibre *fibre;
} threads[8];

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *argument) {
    static size_t count;
    (void)attributes;
    if (count == COUNT_OF(threads)) return EAGAIN;
    threads[count] = (struct thread){run, argument, NULL};
    *thread = count++;
    return 0;
}

/* Only these two run, since the other threads block on real descriptors. */
int pthread_setname_np(pthread_t thread, const char *name) {
    if (!strcmp(name, "sluice-helper") || !strcmp(name, "sluice-deaths"))
        threads[thread].fibre = fibre_start(threads[thread].run, threads[thread].argument);
    return 0;
}

int pthread_join(pthread_t thread, void **result) {
    (void)result;
    if (threads[thread].fibre) fibre_join(threads[thread].fibre);
    return 0;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static bool offered(void) {
    return true;
}

static int join(void) {
    static const char *const names[SIMULATED_RANKS_MAX] = {"a", "b", "c", "d", "e", "f", "g"};
    job = (struct job){.id = 1,
                       .rank = fibre_rank(),
                       .size = world.size,
                       .universe_size = world.size,
                       .survives = world.survives,
                       .host_processors = world.host_processors,
                       .segment_fd = dup(world.segment_of_host[world.host_of[fibre_rank()]])};
    return set_layout(world.host_count, names, world.host_of);
}

static void end_job(int code) {
    (void)code;
    _exit(EXIT_FAILURE);
}

static struct exchange *latest;

static int exchange(const void *record, size_t bytes) {
    latest = latest ? latest + 1 : world.exchanges;
    if (job.local_rank == 0) {
        bytes_append(&latest->records[job.host], record, bytes);
        latest->count++;
    }
    while (latest->count < world.host_count) fibre_yield();
    return 0;
}

static struct reader host_record(int host) {
    return reader_of(&latest->records[host]);
}

static void tell_stage(enum boot_stage stage) {
    world.fates[job.rank].finalizes = stage == STAGE_FINALIZING;
}

static bool told[SIMULATED_RANKS_MAX];

static int64_t when_there_is_news(const void *unused) {
    (void)unused;
    int64_t due = FOREVER;
    bool all_finalize = true;
    for (int rank = 0; rank < world.size; rank++) {
        if (!told[rank] && world.fates[rank].time < due) due = world.fates[rank].time;
        all_finalize &= told[rank] || world.fates[rank].finalizes;
    }
    return all_finalize ? 0 : due;
}

/* Each rank hears at a time of its own, and in an order of its own. */
static int next_death(void) {
    fibre_wait(when_there_is_news, NULL);
    fibre_sleep(world_roll(world.pace << world_roll(10)));
    for (int i = 0, first = world_roll(world.size); i < world.size; i++) {
        int rank = (first + i) % world.size;
        if (told[rank] || !world_has_lost(rank)) continue;
        told[rank] = true;
        return rank;
    }
    return -1;
}

const struct boot_method boot_by_pmi = {.offered = offered,
                                        .join = join,
                                        .exchange = exchange,
                                        .host_record = host_record,
                                        .end_job = end_job,
                                        .tell_stage = tell_stage,
                                        .next_death = next_death};
