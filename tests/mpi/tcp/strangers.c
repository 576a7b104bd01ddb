/* Connections that prove nothing neither stall a rank nor use up its descriptors. Each rank plays
 * the stranger to its own port, before it has heard from most others. */
/* test: ranks=4 abis=standard skip=tcp,hosts,budget settings=transports=tcp */
#include "sockets.h"

#include <sys/resource.h>
#include <unistd.h>

enum { SILENT = 200, KEPT_AT_MOST = 32 };

static int call(struct sockaddr_in address) {
    int caller = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(connect(caller, (struct sockaddr *)&address, sizeof address) == 0);
    return caller;
}

static void await_hang_up(int caller) {
    for (char answer[256]; read(caller, answer, sizeof answer) > 0;) {
    }
    close(caller);
}

static void send_nonsense(struct sockaddr_in address) {
    uint64_t seed = random_seed(), words[512];
    for (int round = 0; round < 40; round++) {
        for (int i = 0; i < LENGTH(words); i++) words[i] = round % 2 ? random_next(&seed) : 0;
        int caller = call(address);
        send(caller, words, (size_t)random_below(&seed, 4 << round % 11), MSG_NOSIGNAL);
        shutdown(caller, SHUT_WR);
        await_hang_up(caller);
    }
}

/* Leaves no descriptor free but those that the strangers hold. */
static void use_up_descriptors(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = 2 * SILENT;
    CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    while (dup(STDERR_FILENO) >= 0) {
    }
}

/* A rank's first sleep takes a descriptor, so each has that behind it. */
static void wait_for_neighbour(void) {
    for (int turn = 0; turn < 2; turn++) {
        if (rank % 2 == turn) usleep(100000);
        MPI_Sendrecv(NULL, 0, MPI_INT, rank ^ 1, 0, NULL, 0, MPI_INT, rank ^ 1, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    }
}

int main(void) {
    test_start();
    wait_for_neighbour();
    struct sockaddr_in address = own_loopback_listener();
    send_nonsense(address);
    int silent[SILENT];
    for (int i = 0; i < SILENT; i++) silent[i] = call(address);
    for (int i = 0; i < SILENT - KEPT_AT_MOST; i++) await_hang_up(silent[i]);
    use_up_descriptors();

    int ranks[4];
    MPI_Allgather(&rank, 1, MPI_INT, ranks, 1, MPI_INT, MPI_COMM_WORLD);
    for (int i = 0; i < size; i++) CHECK_EQUAL(ranks[i], i);
    for (int descriptor = SILENT + SILENT / 2; descriptor < 2 * SILENT; descriptor++)
        if (!socket_option(descriptor, SO_TYPE)) close(descriptor);
    int status = test_finish();
    for (int i = SILENT - KEPT_AT_MOST; i < SILENT; i++) await_hang_up(silent[i]);
    return status;
}
