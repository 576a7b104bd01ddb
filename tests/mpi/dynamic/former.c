/* Processes of other jobs that come and go never stand in the way of the search for standstills. */
/* test: ranks=2 abis=standard settings=flow_budget=64k */
#include "family.h"

#include <pthread.h>

enum { MESSAGES = 3000, BULK = 1, LAST = 2, THREADS = 2, SPAWNS = 8 };

static void *spawn_many(void *comm) {
    for (int i = 0; i < SPAWNS; i++) {
        MPI_Comm child = spawn("child", 1, *(MPI_Comm *)comm);
        check_and_disconnect(&child, 1);
    }
    return NULL;
}

static void threads_spawn_side_by_side(void) {
    pthread_t threads[THREADS];
    MPI_Comm comms[THREADS];
    for (int i = 0; i < THREADS; i++) MPI_Comm_dup(WORLD, &comms[i]);
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, spawn_many, &comms[i]);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++) MPI_Comm_free(&comms[i]);
}

/* Probing two communicators in turn could be a wait for any process. */
static void a_flood_is_set_aside_while_a_former_child_is_remembered(void) {
    MPI_Comm child = spawn("child", 1, WORLD);
    MPI_Group remembered;
    MPI_Comm_remote_group(child, &remembered);
    check_and_disconnect(&child, 1);
    for (int i = 0; rank == 1 && i < MESSAGES; i++) MPI_Send(&i, 1, MPI_INT, 0, BULK, WORLD);
    if (rank == 1) MPI_Send(NULL, 0, MPI_INT, 0, LAST, WORLD);
    for (int found = rank; !found;) {
        MPI_Iprobe(MPI_ANY_SOURCE, LAST, MPI_COMM_SELF, &found, MPI_STATUS_IGNORE);
        MPI_Iprobe(MPI_ANY_SOURCE, LAST, WORLD, &found, MPI_STATUS_IGNORE);
    }
    for (int i = 0, value; rank == 0 && i < MESSAGES; i++) {
        MPI_Recv(&value, 1, MPI_INT, 1, BULK, WORLD, MPI_STATUS_IGNORE);
        CHECK_EQUAL(value, i);
    }
    if (rank == 0) MPI_Recv(NULL, 0, MPI_INT, 1, LAST, WORLD, MPI_STATUS_IGNORE);
    MPI_Group_free(&remembered);
}

int main(int count, char **arguments) {
    (void)count;
    test_start_threads(MPI_THREAD_MULTIPLE);
    own_program = arguments[0];
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL) {
        check_and_disconnect(&parent, 2);
    } else {
        RUN(threads_spawn_side_by_side);
        RUN(a_flood_is_set_aside_while_a_former_child_is_remembered);
    }
    return test_finish();
}
