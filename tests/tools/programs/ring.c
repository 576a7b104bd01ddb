/* Passes messages round a ring: ring [busy|idle]. With an argument it says "ready" and goes on for
 * ever, passing more or waiting for one that never comes. Otherwise each rank prints the local
 * address and port of each of its TCP sockets, and marks those that listen. */
#include "mpi/tcp/sockets.h"

#include <netdb.h>
#include <sys/socket.h>

static void pass(void) {
    static int values[1 << 16];
    values[0] = rank;
    MPI_Sendrecv_replace(values, LENGTH(values), MPI_INT, (rank + 1) % size, 0,
                         (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK_EQUAL((values[0] + 1) % size, rank);
}

static void print_sockets(void) {
    for (int descriptor = 3; descriptor < 100; descriptor++) {
        struct sockaddr_storage address = {0};
        socklen_t length = sizeof address;
        char host[NI_MAXHOST], port[NI_MAXSERV];
        if (!getsockname(descriptor, (struct sockaddr *)&address, &length) &&
            address.ss_family != AF_UNIX &&
            !getnameinfo((struct sockaddr *)&address, length, host, sizeof host, port, sizeof port,
                         NI_NUMERICHOST | NI_NUMERICSERV))
            printf("%s %s%s\n", host, port,
                   socket_option(descriptor, SO_ACCEPTCONN) ? " listens" : "");
    }
}

int main(int count, char **arguments) {
    test_start();
    pass();
    if (count > 1) {
        puts("ready");
        while (!strcmp(arguments[1], "busy")) pass();
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    print_sockets();
    MPI_Barrier(MPI_COMM_WORLD);
    return test_finish();
}
