/* Groups meet at ports, within a job and between jobs, by a name or over a socket. */
/* test: ranks=2,3 */
#include "family.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static char port[MPI_MAX_PORT_NAME];

static void open_and_share(MPI_Comm comm, int root) {
    if (rank == 0) MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Bcast(port, sizeof port, MPI_CHAR, root, comm);
}

static void give_up_unaccepted(void) {
    MPI_Comm inter;
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "timeout", "1");
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Comm_connect(port, info, 0, MPI_COMM_SELF, &inter), MPI_ERR_PORT);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
    MPI_Info_free(&info);
}

static void a_port_serves_one_caller_after_another(void) {
    open_and_share(WORLD, 0);
    if (rank == 2) give_up_unaccepted();
    MPI_Barrier(WORLD);
    MPI_Comm inter;
    for (int caller = 1; caller < size && rank == 0; caller++) {
        MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &inter);
        check_and_disconnect(&inter, 1);
    }
    if (rank == 0) {
        MPI_Close_port(port);
        return;
    }
    char saved[MPI_MAX_PORT_NAME + 8];
    snprintf(saved, sizeof saved, "\xef\xbb\xbf%s\r\n", port);
    MPI_Comm_connect(saved, MPI_INFO_NULL, 0, MPI_COMM_SELF, &inter);
    check_and_disconnect(&inter, 1);
}

static void bad_ports_are_errors_on_every_rank(void) {
    MPI_Comm inter;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Comm_connect(port, MPI_INFO_NULL, 1, WORLD, &inter), MPI_ERR_PORT);
    CHECK_CLASS(MPI_Comm_accept(port, MPI_INFO_NULL, 0, WORLD, &inter), MPI_ERR_PORT);
    CHECK_CLASS(MPI_Comm_connect("nonsense", MPI_INFO_NULL, 0, WORLD, &inter), MPI_ERR_PORT);
    port[strlen(port) / 2] = '\0';
    CHECK_CLASS(MPI_Comm_connect(port, MPI_INFO_NULL, 0, WORLD, &inter), MPI_ERR_PORT);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
}

/* The server's job goes on after each disconnection, and a freed request is still delivered. */
static void meet_again_and_again(bool is_server) {
    for (int round = 0; round < 3; round++) {
        MPI_Comm inter;
        MPI_Request request;
        int value = is_server ? -1 : round;
        (is_server ? MPI_Comm_accept : MPI_Comm_connect)(port, MPI_INFO_NULL, 0, WORLD, &inter);
        check_all_pairs(inter, 1);
        if (rank == 1 && is_server) MPI_Irecv(&value, 1, MPI_INT, 1, 0, inter, &request);
        if (rank == 1 && !is_server) MPI_Issend(&value, 1, MPI_INT, 1, 0, inter, &request);
        if (rank == 1) MPI_Request_free(&request);
        MPI_Comm_disconnect(&inter);
        if (rank == 1) CHECK_EQUAL(value, round);
    }
}

static void jobs_reconnect(void) {
    MPI_Comm children = spawn("client", 2, WORLD);
    open_and_share(children, rank == 0 ? MPI_ROOT : MPI_PROC_NULL);
    MPI_Comm_disconnect(&children);
    meet_again_and_again(true);
    if (rank == 0) MPI_Close_port(port);
}

/* Parent and child are on one host, where the child finds the socket by its parent's id. */
static void join_over_socket(bool listens) {
    int id = getpid(), end = socket(AF_UNIX, SOCK_STREAM, 0);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!listens) MPI_Recv(&id, 1, MPI_INT, 0, 0, parent, MPI_STATUS_IGNORE);
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "join-test-%d", id);
    if (listens) {
        int listener = end;
        CHECK(!bind(listener, (struct sockaddr *)&address, sizeof address) && !listen(listener, 1));
        MPI_Info here;
        MPI_Info_create(&here);
        MPI_Info_set(here, "host", "localhost");
        MPI_Comm_spawn(own_program, (char *[]){"joiner", NULL}, 1, here, 0, MPI_COMM_SELF, &parent,
                       MPI_ERRCODES_IGNORE);
        MPI_Info_free(&here);
        MPI_Send(&id, 1, MPI_INT, 0, 0, parent);
        end = accept(listener, NULL, NULL);
        close(listener);
    } else {
        CHECK(!connect(end, (struct sockaddr *)&address, sizeof address));
    }
    MPI_Comm inter;
    MPI_Comm_disconnect(&parent);
    MPI_Comm_join(end, &inter);
    char mark;
    CHECK(write(end, "!", 1) == 1 && read(end, &mark, 1) == 1 && mark == '!');
    close(end);
    check_and_disconnect(&inter, 1);
}

int main(int count, char **arguments) {
    (void)count;
    const char *part = family_start(arguments);
    if (!strcmp(part, "client")) {
        MPI_Bcast(port, sizeof port, MPI_CHAR, 0, parent);
        MPI_Comm_disconnect(&parent);
        meet_again_and_again(false);
    } else if (*part) {
        join_over_socket(false);
    } else {
        RUN(a_port_serves_one_caller_after_another);
        RUN(bad_ports_are_errors_on_every_rank);
        RUN(jobs_reconnect);
        if (rank == 1) join_over_socket(true);
    }
    return test_finish();
}
