#include "diagnose/dying.h"

#include "base/settings.h"
#include "boot/boot.h"
#include "diagnose/observe.h"
#include "diagnose/own_stack.h"
#include "diagnose/report.h"
#include "world/diagnosis.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SIGNAL_STACK_BYTES = 256 << 10, ARRAY_BYTES = 4 << 20, PATIENCE_SECONDS = 20 };
enum { NOBODY, FINISHED = -1 };

static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTERM, SIGXCPU};
static void (*fortran_handlers[COUNT_OF(signals)])(int); /* Or SIG_DFL, which is null. */
static pid_t rank_pid;                                   /* A forked child is no rank. */
static _Atomic pid_t reporter;                           /* A thread. */
static sigjmp_buf *volatile escape;                      /* From a fault in reading a bad stack. */

/* Never grown or freed: the heap may be broken, or locked by the code that was interrupted. */
static bool map_array(struct bytes *array) {
    void *data = mmap(NULL, ARRAY_BYTES, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    *array = (struct bytes){.data = data, .capacity = ARRAY_BYTES};
    return data != MAP_FAILED;
}

static void leave_snapshot(struct death death) {
    static struct snapshot snapshot;
    struct bytes packed;
    if (!map_array(&packed) || !map_array(&snapshot.items) || !map_array(&snapshot.scopes) ||
        !map_array(&snapshot.frames) || !map_array(&snapshot.paths))
        return;
    snapshot.summary = (struct summary){.rank = job.rank, .state = STATE_COMPUTING, .death = death};
    sigjmp_buf here;
    escape = &here;
    if (!sigsetjmp(here, true)) {
        own_stack_add(&snapshot, death.signal);
        /* As if from outside, since the signal may have come in the middle of anything. */
        if (is_termination(death.signal))
            observe_rank(getpid(), segment_entry(job.local_rank), ITEMS_PER_QUEUE, &snapshot);
    }
    escape = NULL;
    put_snapshot(&packed, &snapshot);
    if (boot_hand_in_last_snapshot(&packed)) return;
    /* Other launchers also send SIGTERM when a rank has failed, but Slurm does not. */
    if (death.signal != SIGTERM || getenv("SLURM_STEP_ID")) report_death(&packed, rank_pid);
}

/* The first thread to come reports, and holds up the others. */
static void report_once(struct death death) {
    pid_t nobody = NOBODY, self = (pid_t)syscall(SYS_gettid);
    if (reporter == self && escape && !is_termination(death.signal)) siglongjmp(*escape, 1);
    if (atomic_compare_exchange_strong(&reporter, &nobody, self)) {
        signal(SIGALRM, SIG_DFL); /* It dies even if a lock is never let go. */
        alarm(PATIENCE_SECONDS);
        leave_snapshot(death);
        alarm(0);
        reporter = FINISHED;
    }
    while (reporter != FINISHED && reporter != self) usleep(1000);
}

void diagnosis_fatal_error(void) {
    report_once((struct death){.has_come = true});
}

/* After a call through a bad pointer there is no code to unwind, so start from the caller. */
static void undo_wild_call(mcontext_t *registers, uintptr_t address) {
#if defined(__x86_64__)
    greg_t *all = registers->gregs, caller;
    if ((uintptr_t)all[REG_RIP] != address || !OBSERVE(getpid(), caller, (void *)all[REG_RSP]))
        return;
    all[REG_RIP] = caller - 1;
    all[REG_RSP] += sizeof caller;
#elif defined(__aarch64__)
    if (registers->pc == address) registers->pc = registers->regs[30] - 1;
#endif
}

static void on_signal(int number, siginfo_t *cause, void *context);

static bool is_ours(int number, int flags) {
    struct sigaction action;
    return !sigaction(number, NULL, &action) && action.sa_sigaction == on_signal &&
           (action.sa_flags & flags) == flags;
}

static void on_signal(int number, siginfo_t *cause, void *context) {
    /* A later handler of the program's may call the one that it replaced, and expect to live. */
    if (is_termination(number) && !is_ours(number, 0)) return;
    /* Such a caller may have no context to give, nor has a handler put back by `signal`. */
    bool is_fault = !is_termination(number) && is_ours(number, SA_SIGINFO) && cause->si_code > 0;
    if (getpid() == rank_pid && is_fault) {
        mcontext_t *registers = &((ucontext_t *)context)->uc_mcontext, original = *registers;
        if (number == SIGSEGV) undo_wild_call(registers, (uintptr_t)cause->si_addr);
        report_once(
            (struct death){true, cause->si_code != SI_KERNEL, number, (uintptr_t)cause->si_addr});
        *registers = original;
    } else if (getpid() == rank_pid) {
        report_once((struct death){.has_come = true, .signal = number});
    }
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (signals[i] == number) signal(number, fortran_handlers[i]);
    /* A fault happens again, so a core dump is just as it would have been. */
    if (!is_fault) raise(number);
}

/* gfortran's run time gives every program handlers, which print a stack and die. */
static bool is_fortrans(void (*handler)(int)) {
    Dl_info symbol;
    return dladdr((void *)handler, &symbol) && strstr(symbol.dli_fname, "libgfortran");
}

void dying_open(void) {
    rank_pid = segment_entry(job.local_rank)->pid;
    if (!settings.catch_signals) return;
    struct sigaction ours = {.sa_sigaction = on_signal}, before;
    sigaddset(&ours.sa_mask, SIGTERM);
    sigaddset(&ours.sa_mask, SIGXCPU);
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        ours.sa_flags =
            SA_SIGINFO | SA_NODEFER | SA_RESTART | (signals[i] == SIGSEGV ? SA_ONSTACK : 0);
        if (sigaction(signals[i], &ours, &before) || before.sa_handler == SIG_DFL) continue;
        if (is_fortrans(before.sa_handler))
            fortran_handlers[i] = before.sa_handler;
        else
            sigaction(signals[i], &before, NULL);
    }
    /* For when the thread's own has overflowed. It takes no memory until then. */
    stack_t earlier, stack = {.ss_size = SIGNAL_STACK_BYTES};
    stack.ss_sp = mmap(NULL, stack.ss_size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack.ss_sp != MAP_FAILED && !sigaltstack(&stack, &earlier) &&
        !(earlier.ss_flags & SS_DISABLE))
        sigaltstack(&earlier, NULL);
}

void dying_close(void) {
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (is_ours(signals[i], 0)) signal(signals[i], fortran_handlers[i]);
    rank_pid = 0;
}
