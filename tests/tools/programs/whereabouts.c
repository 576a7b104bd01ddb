/* Passes a large message round the ranks, and then rank 0 prints each rank's host, its number of
 * neighbours there and its program number. With an argument, rank 1 aborts with that code. */
/* test: abis=standard,openmpi,mpich */
#include "mpi/p2p/messages.h"

enum { BYTES = 200000, LINE = 100 };

int main(int argc, char **argv) {
    test_start();
    if (argc > 1 && rank == 1) MPI_Abort(WORLD, (int)strtol(argv[1], NULL, 10));
    unsigned char *data = make_message(BYTES, rank);
    MPI_Sendrecv_replace(data, BYTES, MPI_BYTE, next_rank(), 0, previous_rank(), 0, WORLD,
                         MPI_STATUS_IGNORE);
    check_message(data, BYTES, previous_rank());

    MPI_Comm neighbours;
    char host[MPI_MAX_PROCESSOR_NAME], line[LINE], *lines = test_allocate(size, LINE);
    int length, sharing, *program, found;
    MPI_Get_processor_name(host, &length);
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &neighbours);
    MPI_Comm_size(neighbours, &sharing);
    MPI_Comm_get_attr(WORLD, MPI_APPNUM, &program, &found);
    snprintf(line, LINE, "%.64s/%d/%d", host, sharing, found ? *program : 0);
    MPI_Gather(line, LINE, MPI_CHAR, lines, LINE, MPI_CHAR, 0, WORLD);
    for (int i = 0; i < size && rank == 0; i++)
        printf("%s%c", lines + i * LINE, i < size - 1 ? ' ' : '\n');
    MPI_Comm_free(&neighbours);
    free(lines);
    free(data);
    return test_finish();
}
