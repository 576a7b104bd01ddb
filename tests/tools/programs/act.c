/* Does one of the things that a launcher must cope with: act ACTION [RANK [VALUE]].
 * The rank named acts, while the others wait for it in a barrier. */
/* test: abis=standard,openmpi,mpich */
#include "mpi/check.h"

#include <signal.h>
#include <unistd.h>

static void report_sum(void) {
    int sum;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) printf("%d ranks, sum %d\n", size, sum);
}

static void report_place(void) {
    int *appnum, found, length;
    char host[MPI_MAX_PROCESSOR_NAME];
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &appnum, &found);
    CHECK(found);
    MPI_Get_processor_name(host, &length);
    printf("%d %d %s\n", rank, *appnum, host);
}

static void act(const char *action, const char *text) {
    int value = (int)strtol(text, NULL, 10);
    if (!strcmp(action, "system")) {
        CHECK_EQUAL(system(text), 0); /* NOLINT(cert-env33-c) */
    } else if (!strcmp(action, "sleep")) {
        sleep((unsigned)value);
    } else if (!strcmp(action, "hang")) {
        puts("ready");
        pause();
    } else if (!strcmp(action, "abort")) {
        printf("last words");
        MPI_Abort(MPI_COMM_WORLD, value);
    } else if (!strcmp(action, "raise")) {
        printf("last words\n");
        raise(value);
    } else if (!strcmp(action, "exit")) {
        exit(value);
    }
}

int main(int count, char **arguments) {
    const char *action = count > 1 ? arguments[1] : "sum", *value = count > 3 ? arguments[3] : "0";
    test_start();
    bool acts = rank == (count > 2 ? strtol(arguments[2], NULL, 10) : 0);
    MPI_Barrier(MPI_COMM_WORLD);
    if (!strcmp(action, "sum")) report_sum();
    if (!strcmp(action, "place")) report_place();
    if (acts) act(action, value);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_EQUAL(test_finish(), 0);
    if (strcmp(action, "return") != 0) return 0;
    if (acts) return (int)strtol(value, NULL, 10);
    usleep(300000);
    puts("finished");
    return 0;
}
