/* Rank 2 is late for an allreduce, rank 1 for a wildcard receive in another thread of rank 0, and
 * rank 3 for a barrier that it enters from a line of its own. Then come ARGUMENT short calls. */
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static void *listen_to_anyone(void *value) {
    MPI_Recv(value, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* WILD */
    return NULL;
}

int main(int count, char **arguments) {
    int rank, level, value = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int step = 0; step < 4; step++) {
        if (rank == 2) usleep(300000);
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); /* COSTLY */
    }
    if (rank == 0) {
        pthread_t thread;
        pthread_create(&thread, NULL, listen_to_anyone, &value);
        pthread_join(thread, NULL);
    } else {
        usleep(rank == 3 ? 600000 : 300000);
        if (rank == 1) MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
    if (rank == 3) {
        MPI_Barrier(MPI_COMM_WORLD);
        return MPI_Finalize();
    }
    MPI_Barrier(MPI_COMM_WORLD); /* SPLIT */
    for (long left = count > 1 ? strtol(arguments[1], NULL, 10) : 0; left; left--)
        MPI_Iprobe(0, 0, MPI_COMM_WORLD, &value, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
