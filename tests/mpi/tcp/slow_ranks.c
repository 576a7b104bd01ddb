/* Ranks that compute or are stopped for longer than tcp_timeout are not taken for dead. */
/* test: ranks=8 abis=standard skip=tcp,budget */
/* test: settings=transports=tcp,tcp_timeout=1,tcp_eager_limit=64M,flow_budget=1G */
#include "mpi/check.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAUSE_SECONDS = 3, BYTES = 16 << 20 };

static void stop_for_a_while(void) {
    pid_t self = getpid();
    if (fork() == 0) {
        sleep(PAUSE_SECONDS);
        kill(self, SIGCONT);
        _exit(0);
    }
    raise(SIGSTOP);
    wait(NULL);
}

/* Four pairs, side by side. */
enum {
    COMPUTES_BEFORE_FIRST_CONTACT,
    STOPS_BEFORE_FIRST_CONTACT,
    STOPS_WITH_FULL_WINDOW,
    CALLER_STOPS,
    PAIRS
};

int main(void) {
    test_start();
    int pair = rank % PAIRS, other = (rank + PAIRS) % size;
    char *data = test_allocate(BYTES, 1);
    if (pair == STOPS_WITH_FULL_WINDOW)
        MPI_Sendrecv_replace(data, 1, MPI_CHAR, other, 0, other, 0, MPI_COMM_WORLD,
                             MPI_STATUS_IGNORE);
    if (rank < PAIRS) {
        usleep(200000);
        data[BYTES - 1] = 42;
        MPI_Request request;
        MPI_Isend(data, BYTES, MPI_CHAR, other, 0, MPI_COMM_WORLD, &request);
        if (pair == CALLER_STOPS) stop_for_a_while();
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        if (pair == COMPUTES_BEFORE_FIRST_CONTACT)
            sleep(PAUSE_SECONDS);
        else if (pair != CALLER_STOPS)
            stop_for_a_while();
        MPI_Recv(data, BYTES, MPI_CHAR, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK_EQUAL(data[BYTES - 1], 42);
    }
    free(data);
    return test_finish();
}
