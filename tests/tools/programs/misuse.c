/* Makes the mistake that its argument names, with the default error handler. */
/* test: abis=standard,openmpi,mpich */
#include <mpi.h>
#include <string.h>

int main(int argc, char **argv) {
    int value = 0, rank;
    if (!strcmp(argv[1], "early")) MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (!strcmp(argv[1], "rank") && rank == 1) MPI_Send(&value, 1, MPI_INT, 7, 0, MPI_COMM_WORLD);
    if (!strcmp(argv[1], "stuck")) {
        MPI_Request requests[2];
        MPI_Irecv(&value, 0, MPI_INT, rank, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Irecv(&value, 1, MPI_INT, rank, 1, MPI_COMM_WORLD, &requests[1]);
        MPI_Send(&rank, 1, MPI_INT, rank, 0, MPI_COMM_WORLD);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Finalize();
    if (!strcmp(argv[1], "late")) MPI_Barrier(MPI_COMM_WORLD);
#if MPI_VERSION >= 4
    MPI_Session session;
    if (!strcmp(argv[1], "session"))
        return MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session) ||
               MPI_Session_finalize(&session);
#endif
    return 0;
}
