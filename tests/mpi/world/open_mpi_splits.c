/* Open MPI's own values for MPI_Comm_split_type. */
/* test: ranks=4 abis=openmpi skip=budget,tcp */
#include "mpi/check.h"

#include <dirent.h>
#include <sched.h>

static int members(int type) {
    MPI_Comm part;
    int count;
    MPI_Comm_split_type(MPI_COMM_WORLD, type, 0, MPI_INFO_NULL, &part);
    CHECK(part != MPI_COMM_NULL);
    MPI_Comm_size(part, &count);
    MPI_Comm_free(&part);
    return count;
}

static void the_widest_are_the_host_and_the_job(void) {
    int on_host = members(MPI_COMM_TYPE_SHARED);
    for (int type = OMPI_COMM_TYPE_BOARD; type <= OMPI_COMM_TYPE_CU; type++)
        CHECK_EQUAL(members(type), on_host);
    CHECK_EQUAL(members(OMPI_COMM_TYPE_CLUSTER), size);
}

static void a_rank_on_several_processors_is_alone(void) {
    cpu_set_t own;
    CHECK(!sched_getaffinity(0, sizeof own, &own));
    int count = members(OMPI_COMM_TYPE_HWTHREAD);
    CHECK(count == 1 || CPU_COUNT(&own) == 1);
}

static void ranks_on_one_processor_share_every_part(void) {
    int processor = sched_getcpu(), on_host = members(MPI_COMM_TYPE_SHARED);
    MPI_Bcast(&processor, 1, MPI_INT, 0, MPI_COMM_WORLD);
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(processor, &one);
    /* A process is wherever any of its threads may run. */
    DIR *threads = opendir("/proc/self/task");
    CHECK(threads != NULL);
    for (const struct dirent *entry; (entry = readdir(threads));)
        sched_setaffinity((pid_t)strtol(entry->d_name, NULL, 10), sizeof one, &one);
    closedir(threads);
    int types[] = {OMPI_COMM_TYPE_HWTHREAD, OMPI_COMM_TYPE_CORE, OMPI_COMM_TYPE_SOCKET,
                   OMPI_COMM_TYPE_NUMA};
    for (int i = 0; i < LENGTH(types); i++) CHECK_EQUAL(members(types[i]), on_host);
}

int main(void) {
    test_start();
    RUN(a_rank_on_several_processors_is_alone);
    RUN(ranks_on_one_processor_share_every_part);
    RUN(the_widest_are_the_host_and_the_job);
    return test_finish();
}
