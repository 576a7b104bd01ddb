/* Ways to die, of which the argument names one. Scripts find lines by the "at:" comments. */
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int *volatile nowhere = (int *)16;
static void (*volatile no_function)(void);
static struct sigaction replaced;

__attribute__((noinline)) static void store(void) {
    *nowhere = 1; /* at: store */
}

__attribute__((noinline)) static int recurse(const volatile char *above) {
    volatile char frame[256] = {above[0]};
    return nowhere ? recurse(frame) + frame[1] : 0; /* at: recurse */
}

static void leave(int signal) {
    _exit(signal + 40);
}

static void pass_on(int signal, siginfo_t *cause, void *context) {
    if (replaced.sa_handler != SIG_DFL) replaced.sa_sigaction(signal, cause, context);
}

#define IS(name) !strcmp(arguments[count - 1], name)

int main(int count, char **arguments) {
    int rank;
    if (IS("handled-before")) signal(SIGSEGV, leave);
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (IS("handled-after")) signal(SIGSEGV, leave);
    MPI_Barrier(MPI_COMM_WORLD);
    if (IS("store") || IS("handled-before") || IS("handled-after")) store(); /* at: caller */
    if (IS("overflow")) rank = recurse("");                                  /* at: overflow */
    if (IS("call")) no_function();                                           /* at: call */
    if (IS("abort")) abort();
    if (IS("error")) MPI_Send(&rank, 1, MPI_INT, 99, 0, MPI_COMM_WORLD); /* at: error */
    if (IS("heap")) {
        char *volatile block = malloc(4096), *volatile next = malloc(4096);
        free(block);
        free(block); /* NOLINT(clang-analyzer-unix.Malloc) at: heap */
        free(next);
    }
    if (IS("chained")) {
        sigaction(SIGTERM, &(struct sigaction){.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO},
                  &replaced);
        raise(SIGTERM);
    }
    if (IS("child") && !fork()) abort();
    wait(NULL);
    MPI_Finalize();
    return rank < 0;
}
