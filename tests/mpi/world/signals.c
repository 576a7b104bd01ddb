/* A program's own signals, such as a profiler's timer, disturb nothing, even if their handler does
 * not ask for system calls to be restarted. */
/* test: ranks=2 abis=standard skip=budget */
#include "mpi/p2p/messages.h"

#include <signal.h>
#include <sys/time.h>

enum { INTERVAL_MICROSECONDS = 100, MESSAGES = 4000, SHORT = 20000, LONG = 300000 };

static volatile sig_atomic_t signalled;

static void note_signal(int signal) {
    signalled = signal;
}

static void streams_messages(void) {
    unsigned char *expected = make_message(LONG + MESSAGES, 1), *room = make_room(LONG);
    for (int message = 0; message < MESSAGES; message++) {
        int bytes = message % 50 ? SHORT : LONG;
        MPI_Sendrecv(expected + message, bytes, MPI_BYTE, next_rank(), 0, room, bytes, MPI_BYTE,
                     previous_rank(), 0, WORLD, MPI_STATUS_IGNORE);
        CHECK(!memcmp(room, expected + message, bytes));
    }
    free(expected);
    free(room);
}

int main(void) {
    struct timeval interval = {.tv_usec = INTERVAL_MICROSECONDS};
    CHECK(!sigaction(SIGALRM, &(struct sigaction){.sa_handler = note_signal}, NULL));
    CHECK(!setitimer(ITIMER_REAL, &(struct itimerval){interval, interval}, NULL));
    test_start();
    RUN(streams_messages);
    CHECK_EQUAL(signalled, SIGALRM);
    return test_finish();
}
