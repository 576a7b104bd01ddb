/* Without catch_signals, starting MPI changes no signal's handler or mask, nor the affinity. */
#include "mpi/check.h"

#include <sched.h>
#include <signal.h>

struct habits {
    void (*handlers[NSIG])(int);
    bool blocked[NSIG];
    cpu_set_t processors;
    void *signal_stack;
};

static void note(struct habits *habits) {
    sigset_t mask;
    stack_t stack;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    sigaltstack(NULL, &stack);
    habits->signal_stack = stack.ss_sp;
    for (int number = 1; number < SIGRTMIN - 2; number++) {
        struct sigaction action;
        sigaction(number, NULL, &action);
        habits->handlers[number] = action.sa_handler;
        habits->blocked[number] = sigismember(&mask, number);
    }
    sched_getaffinity(0, sizeof habits->processors, &habits->processors);
}

int main(void) {
    static struct habits before, after;
    setenv("SLUICE_CATCH_SIGNALS", "0", 1);
    note(&before);
    test_start();
    MPI_Barrier(MPI_COMM_WORLD);
    note(&after);
    for (int number = 1; number < NSIG; number++)
        CHECK(after.handlers[number] == before.handlers[number] &&
              after.blocked[number] == before.blocked[number]);
    CHECK(CPU_EQUAL(&before.processors, &after.processors) &&
          before.signal_stack == after.signal_stack);
    CHECK(!getenv("UCX_HANDLE_ERRORS"));
    return test_finish();
}
