/* Plays a part among several jobs:
 *   serve NAME COUNT      publishes a port, and prints the size of each of COUNT clients' jobs
 *   call NAME [WHEN]      connects to it, and is killed "before" or "after" it disconnects
 *   port NAME             prints the published port
 *   dial PORT             connects to a port
 *   spawn COUNT HOST END  spawns children on HOST, if not "", that say where they are and then
 *                         "return", "fail" or "die"
 *   awkward               spawns itself from the folders first/ and second/, with no environment,
 *                         all signals blocked, and errors returned in the child */
#include "mpi/check.h"

#include <signal.h>
#include <unistd.h>

static char port[MPI_MAX_PORT_NAME];

/* The window outlives both communicators, so freeing it is what ends the tie. */
static void say_goodbye(MPI_Comm *inter) {
    MPI_Comm all;
    MPI_Win window;
    MPI_Intercomm_merge(*inter, 0, &all);
    MPI_Win_create(NULL, 0, 1, MPI_INFO_NULL, all, &window);
    MPI_Comm_disconnect(&all);
    MPI_Comm_disconnect(inter);
    MPI_Win_free(&window);
}

static void serve(const char *name, int clients) {
    if (rank == 0) MPI_Open_port(MPI_INFO_NULL, port);
    if (rank == 0) MPI_Publish_name(name, MPI_INFO_NULL, port);
    for (int sum; clients--;) {
        MPI_Comm inter;
        puts("ready");
        fflush(stdout);
        MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter);
        MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, inter);
        say_goodbye(&inter);
        if (rank == 0) printf("served %d\n", sum);
    }
    if (rank != 0) return;
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Publish_name("another", MPI_INFO_NULL, port);
    CHECK_CLASS(MPI_Unpublish_name("another", MPI_INFO_NULL, "wrong"), MPI_ERR_SERVICE);
    CHECK_CLASS(MPI_Unpublish_name("another", MPI_INFO_NULL, port), MPI_SUCCESS);
    CHECK_CLASS(MPI_Lookup_name("another", MPI_INFO_NULL, port), MPI_ERR_NAME);
}

static void call(const char *to, const char *dies) {
    MPI_Comm inter;
    int sum;
    MPI_Comm_connect(to, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter);
    if (!strcmp(dies, "before")) raise(SIGKILL);
    MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, inter);
    say_goodbye(&inter);
    if (!strcmp(dies, "after")) raise(SIGKILL);
}

static void spawn(char **arguments) {
    MPI_Info info;
    MPI_Comm children;
    MPI_Info_create(&info);
    if (*arguments[3]) MPI_Info_set(info, "host", arguments[3]);
    MPI_Comm_spawn(arguments[0], (char *[]){"child", arguments[4], NULL},
                   (int)strtol(arguments[2], NULL, 10), info, 0, MPI_COMM_WORLD, &children,
                   MPI_ERRCODES_IGNORE);
    MPI_Info_free(&info);
    MPI_Comm_disconnect(&children);
}

static void spawn_awkwardly(void) {
    sigset_t all;
    MPI_Info info;
    MPI_Comm children;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    clearenv();
    MPI_Info_create(&info);
    MPI_Info_set(info, "path", "first:second");
    MPI_Info_set(info, "mpi_initial_errhandler", "mpi_errors_return");
    MPI_Comm_spawn("meet", (char *[]){"child", "err", NULL}, 1, info, 0, MPI_COMM_WORLD, &children,
                   MPI_ERRCODES_IGNORE);
    MPI_Info_free(&info);
    MPI_Comm_disconnect(&children);
}

static int be_child(const char *end) {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    CHECK(!sigismember(&blocked, SIGTERM));
    MPI_Comm parent;
    char host[MPI_MAX_PROCESSOR_NAME];
    MPI_Get_processor_name(host, &(int){0});
    MPI_Comm_get_parent(&parent);
    if (!strcmp(end, "err")) CHECK_CLASS(MPI_Send(NULL, 0, MPI_INT, 9, 0, parent), MPI_ERR_RANK);
    if (!strcmp(end, "die")) raise(SIGKILL);
    MPI_Comm_disconnect(&parent);
    MPI_Finalize();
    usleep(700000); /* Longer than mpirun lets a rank's leftovers live. */
    puts(host);
    return strcmp(end, "fail") ? 0 : 7;
}

int main(int count, char **arguments) {
    test_start();
    const char *part = arguments[1];
    if (!strcmp(part, "child")) return be_child(arguments[2]);
    if (!strcmp(part, "serve")) serve(arguments[2], (int)strtol(arguments[3], NULL, 10));
    if (!strcmp(part, "spawn")) spawn(arguments);
    if (!strcmp(part, "awkward")) spawn_awkwardly();
    if (!strcmp(part, "dial")) call(arguments[2], "");
    if (!strcmp(part, "call") || !strcmp(part, "port"))
        MPI_Lookup_name(arguments[2], MPI_INFO_NULL, port);
    if (!strcmp(part, "call")) call(port, count > 3 ? arguments[3] : "");
    if (!strcmp(part, "port")) puts(port);
    return test_finish();
}
