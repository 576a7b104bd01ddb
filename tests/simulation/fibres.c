/* The scheduler: always runs the fibre that is due first, and moves the clock to that time.
 * Fibres switch by _longjmp, since swapcontext's system call would take two thirds of the time. */
#undef _FORTIFY_SOURCE /* It refuses a jump to another stack. */
#include "os/futex.h"
#include "random.h"
#include "simulation/world.h"

#include <execinfo.h>
#include <setjmp.h>
#include <stdio.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    FIBRES_MAX = 6 * SIMULATED_RANKS_MAX,
    STACK_BYTES = 1 << 20,
    TURNS_PER_PREEMPTION = 400,
    PREEMPTION = 3 * MILLISECOND,
    /* Long enough for a survivor to take a wrong step. */
    TURNS_AFTER_DEATH = 3000,
};

static const int64_t HANG = 60LL * SECOND;

static struct fibre {
    jmp_buf place;
    int rank;
    bool started, finished;
    void *(*run)(void *);
    void *argument;
    int64_t deadline;
    int64_t (*due)(const void *); /* If set, it stands in for the deadline. */
    const void *due_argument;
    const _Atomic uint32_t *futex;
    uint32_t expected;
} fibres[FIBRES_MAX], *current = fibres;

static int fibre_count;
static bool has_failed;
static jmp_buf scheduler;
static _Alignas(16) char stacks[FIBRES_MAX][STACK_BYTES];

int world_roll(int limit) {
    return random_below(&world.chance, limit);
}

int fibre_rank(void) {
    return current->rank;
}

static void enter(void) {
    current->run(current->argument);
    current->finished = true;
    _longjmp(scheduler, 1);
}

static NOINLINE void run_current(void) {
    if (_setjmp(scheduler)) return;
    if (current->started) _longjmp(current->place, 1);
    current->started = true;
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = stacks[current - fibres], .ss_size = STACK_BYTES};
    context.uc_link = NULL;
    makecontext(&context, enter, 0);
    setcontext(&context);
}

struct fibre *fibre_start(void *(*run)(void *), void *argument) {
    if (fibre_count == FIBRES_MAX) abort();
    struct fibre *fibre = &fibres[fibre_count++];
    *fibre = (struct fibre){.rank = current->rank, .run = run, .argument = argument};
    fibre->deadline = world.now + world_roll(20 * world.pace);
    return fibre;
}

static COLD void show_stack(void) {
    void *frames[32];
    fprintf(stderr, "rank %d, on host %d:\n", current->rank, world.host_of[current->rank]);
    backtrace_symbols_fd(frames, backtrace(frames, COUNT_OF(frames)), STDERR_FILENO);
    _longjmp(scheduler, 1);
}

void fibre_sleep(int64_t nanoseconds) {
    current->deadline = nanoseconds == FOREVER ? FOREVER : world.now + nanoseconds;
    if (!_setjmp(current->place)) _longjmp(scheduler, 1);
    if (UNLIKELY(has_failed)) show_stack();
}

void fibre_yield(void) {
    fibre_sleep(1 + world_roll(world_roll(TURNS_PER_PREEMPTION) ? world.pace : PREEMPTION));
}

void fibre_wait(int64_t (*due)(const void *), const void *argument) {
    current->due = due;
    current->due_argument = argument;
    fibre_sleep(0);
    current->due = NULL;
}

static int64_t end_of(const void *fibre) {
    return ((const struct fibre *)fibre)->finished ? 0 : FOREVER;
}

void fibre_join(struct fibre *fibre) {
    fibre_wait(end_of, fibre);
}

void fibre_futex_wait(const _Atomic uint32_t *word, uint32_t expected, int64_t nanoseconds) {
    current->futex = word;
    current->expected = expected;
    fibre_sleep(*word == expected ? nanoseconds : 1);
    current->futex = NULL;
}

/* Ranks see one shared word at different addresses, so this goes by what has changed. */
void fibre_futex_wake(void) {
    for (struct fibre *fibre = fibres; fibre < fibres + fibre_count; fibre++) {
        if (!fibre->futex || *fibre->futex == fibre->expected) continue;
        fibre->futex = NULL;
        fibre->deadline = world.now + world_roll(world.pace);
    }
}

static int dead_ranks(void) {
    int count = 0;
    for (int rank = 0; rank < world.size; rank++)
        count += world_has_lost(rank) && !fibres[rank].finished;
    return count;
}

/* Moves the clock on, to FOREVER if no fibre will ever be due. */
static struct fibre *next_fibre(void) {
    struct fibre *first = NULL;
    int64_t first_due = FOREVER;
    for (struct fibre *fibre = fibres; fibre < fibres + fibre_count; fibre++) {
        if (fibre->finished) continue;
        int64_t due = fibre->due ? fibre->due(fibre->due_argument) : fibre->deadline;
        if (due >= first_due || due >= world.fates[fibre->rank].time || world_has_lost(fibre->rank))
            continue;
        first = fibre;
        first_due = due;
    }
    if (first_due > world.now) world.now = first_due;
    return first;
}

static int finished_ranks(void) {
    int count = 0;
    for (int rank = 0; rank < world.size; rank++) count += fibres[rank].finished;
    return count;
}

bool fibres_run(void *(*const *mains)(void *)) {
    for (int rank = 0; rank < world.size; rank++) fibre_start(mains[rank], NULL)->rank = rank;
    for (int turns_left = TURNS_AFTER_DEATH; turns_left;
         turns_left -= !world.survives && dead_ranks()) {
        current = next_fibre();
        if (finished_ranks() + (world.survives ? dead_ranks() : 0) == world.size) return true;
        if (!current || world.now - world.last_progress > HANG) break;
        run_current();
    }
    bool died = !world.survives && dead_ranks();
    if (died && !finished_ranks()) return true;
    fputs(died ? "MPI_Finalize returned though a rank died before it\n" : "the job hangs\n",
          stderr);
    fprintf(stderr, "give these offsets to addr2line -pfe %s\n", RANK_LIBRARY);
    has_failed = true;
    for (current = fibres; current < fibres + fibre_count; current++)
        if (current->started && !current->finished && !world_has_lost(current->rank)) run_current();
    return false;
}
