/* A partition arrives while later ones are yet to be marked ready, however the two ends divide the
 * message. */
/* test: ranks=2 needs=4.0 */
#include "mpi/check.h"

#include <unistd.h>

enum { UNTOUCHED = -1 };

static bool has_arrived(MPI_Request request, int partition) {
    int flag;
    MPI_Parrived(request, partition, &flag);
    return flag;
}

static void finish(MPI_Request *request, MPI_Status *status) {
    for (int done = 0; !done;) MPI_Test(request, &done, status);
}

/* The sender's second half goes only once the receiver has seen all of the first. */
static void send_halves(int ints, int partitions, int rounds) {
    int *data = test_allocate(ints, sizeof(int)), half = partitions / 2;
    MPI_Request request;
    MPI_Psend_init(data, partitions, ints / partitions, MPI_INT, 1, 7, MPI_COMM_WORLD,
                   MPI_INFO_NULL, &request);
    for (int round = 0; round < rounds; round++) {
        MPI_Start(&request);
        for (int i = 0; i < ints; i++) data[i] = i < ints / 2 ? i + round : 0;
        for (int partition = half; partition--;) MPI_Pready(partition, request);
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int i = ints / 2; i < ints; i++) data[i] = i + round;
        MPI_Pready_range(half, partitions - 1, request);
        finish(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
    free(data);
}

/* An element is `width` ints, each with a gap after it. */
static void receive_halves(int ints, int partitions, int width, int rounds) {
    int *room = test_allocate(2 * (size_t)ints, sizeof(int)), count;
    MPI_Datatype spaced, element;
    MPI_Request request;
    MPI_Status status;
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
    MPI_Type_contiguous(width, spaced, &element);
    MPI_Type_commit(&element);
    MPI_Precv_init(room, partitions, ints / partitions / width, element, 0, 7, MPI_COMM_WORLD,
                   MPI_INFO_NULL, &request);
    MPI_Type_free(&spaced);
    MPI_Type_free(&element);
    for (int round = 0; round < rounds; round++) {
        memset(room, UNTOUCHED, 2 * (size_t)ints * sizeof(int));
        MPI_Start(&request);
        for (int partition = 0; partition < partitions / 2; partition++)
            while (!has_arrived(request, partition)) usleep(100);
        for (int i = 0; i < ints / 2; i++) CHECK_EQUAL(room[2 * i], i + round);
        CHECK(!has_arrived(request, partitions / 2) && !has_arrived(request, partitions - 1));
        MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
        finish(&request, &status);
        MPI_Get_count(&status, MPI_INT, &count);
        CHECK(count == ints && status.MPI_SOURCE == 0 && status.MPI_TAG == 7);
        for (int i = 0; i < 2 * ints; i++) CHECK_EQUAL(room[i], i % 2 ? UNTOUCHED : i / 2 + round);
    }
    MPI_Request_free(&request);
    free(room);
}

static void first_half_arrives_alone(void) {
    static const struct {
        int ints, sent, received, width;
    } cases[] = {
        {2, 2, 2, 1}, {120, 4, 6, 1}, {120, 12, 2, 4}, {600000, 6, 4, 3}, {1 << 16, 1 << 16, 2, 1}};
    for (int i = 0; i < LENGTH(cases); i++)
        if (rank == 0)
            send_halves(cases[i].ints, cases[i].sent, 3);
        else
            receive_halves(cases[i].ints, cases[i].received, cases[i].width, 3);
}

int main(void) {
    test_start();
    RUN(first_half_arrives_alone);
    return test_finish();
}
