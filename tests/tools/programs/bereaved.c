/* Usage: bereaved HOW THEN VICTIM... The victims die by `kill`, `crash` or `exit`. The first two
 * survivors then `abandon` each other without revoking, `flood` each other, or wait for the file
 * "go", which the second of them looks for while it `dawdle`s. */
#include "mpi/check.h"

#include <mpi-ext.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static bool is_victim(int candidate, char **victims) {
    for (; *victims; victims++)
        if (strtol(*victims, NULL, 10) == candidate) return true;
    return false;
}

static int survivor_after(int other, char **victims) {
    while (is_victim(++other, victims)) continue;
    return other;
}

static void die(const char *how) {
    if (!strcmp(how, "exit")) exit(3);
    raise(strcmp(how, "crash") ? SIGKILL : SIGSEGV); /* at: death */
}

/* The wildcard lies behind held sends, and its tokens have every member to visit. */
static void flood(int first, int second) {
    enum { MESSAGES = 2000 };
    static char data[1024];
    MPIX_Comm_ack_failed(MPI_COMM_WORLD, size, &(int){0});
    for (int i = 0; rank == second && i <= MESSAGES; i++)
        CHECK(!MPI_Send(data, sizeof data, MPI_CHAR, first, i == MESSAGES, MPI_COMM_WORLD));
    for (int i = 0; rank == first && i <= MESSAGES; i++)
        CHECK(!MPI_Recv(data, sizeof data, MPI_CHAR, MPI_ANY_SOURCE, !i, MPI_COMM_WORLD,
                        MPI_STATUS_IGNORE));
}

int main(int count, char **words) {
    test_start();
    CHECK(count > 3);
    char **victims = words + 3;
    int first = survivor_after(-1, victims), second = survivor_after(first, victims);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Barrier(MPI_COMM_WORLD);
    if (is_victim(rank, victims)) die(words[1]);
    for (char **victim = victims; *victim; victim++)
        CHECK(MPI_Recv(NULL, 0, MPI_INT, (int)strtol(*victim, NULL, 10), 0, MPI_COMM_WORLD,
                       MPI_STATUS_IGNORE));
    if (!strcmp(words[2], "flood")) {
        flood(first, second);
    } else if (rank == first) {
        MPI_Recv(NULL, 0, MPI_INT, second, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* at: forsaken */
    } else if (rank == second && !strcmp(words[2], "dawdle")) {
        while (access("go", F_OK)) usleep(10000);
        MPI_Send(NULL, 0, MPI_INT, first, 0, MPI_COMM_WORLD);
    }
    if (rank == first) puts("survived");
    return test_finish();
}
