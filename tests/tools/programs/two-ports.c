/* With no arguments, prints the names of a closed port and an open one, and serves one caller at
 * the second. With those names, is that caller. */
#include "mpi/tcp/sockets.h"

static void serve(void) {
    char closed[MPI_MAX_PORT_NAME], open[MPI_MAX_PORT_NAME];
    MPI_Comm inter;
    MPI_Open_port(MPI_INFO_NULL, closed);
    MPI_Open_port(MPI_INFO_NULL, open);
    MPI_Close_port(closed);
    printf("ready %s %s\n", closed, open);
    fflush(stdout);
    MPI_Comm_accept(open, MPI_INFO_NULL, 0, MPI_COMM_SELF, &inter);
    MPI_Close_port(open);
    MPI_Comm_disconnect(&inter);
    for (int descriptor = 3; descriptor < DESCRIPTORS_SEEN; descriptor++)
        CHECK(!socket_option(descriptor, SO_ACCEPTCONN));
}

static void call(const char *closed, const char *open) {
    MPI_Comm inter, none;
    int sockets = count_tcp_sockets();
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Comm_connect(closed, MPI_INFO_NULL, 0, MPI_COMM_SELF, &none), MPI_ERR_PORT);
    CHECK_EQUAL(count_tcp_sockets(), sockets); /* It was not even let in to ask. */
    CHECK_CLASS(MPI_Comm_connect(open, MPI_INFO_NULL, 0, MPI_COMM_SELF, &inter), MPI_SUCCESS);
    CHECK_CLASS(MPI_Comm_connect(closed, MPI_INFO_NULL, 0, MPI_COMM_SELF, &none), MPI_ERR_PORT);
    MPI_Comm_disconnect(&inter);
}

int main(int count, char **arguments) {
    test_start();
    if (count > 2)
        call(arguments[1], arguments[2]);
    else
        serve();
    return test_finish();
}
