/* Requests are limited by memory only: more are live here than a pool of 2^20 would hold. */
/* test: abis=standard,mpich skip=budget,hosts,cuda,hip */
#include "messages.h"

enum { RECEIVES = 1000000, SENDS = 100000 };

int main(void) {
    test_start();
    MPI_Request *requests = test_allocate(RECEIVES + SENDS, sizeof *requests);
    int *values = test_allocate(RECEIVES + SENDS, sizeof *values);
    if (rank == 0) {
        for (int i = 0; i < RECEIVES; i++)
            MPI_Irecv(&values[i], 1, MPI_INT, 1, 0, WORLD, &requests[i]);
        for (int i = RECEIVES; i < RECEIVES + SENDS; i++) {
            values[i] = i;
            MPI_Issend(&values[i], 1, MPI_INT, 1, 0, WORLD, &requests[i]);
        }
    }
    MPI_Barrier(WORLD);
    if (rank == 0) {
        MPI_Waitall(RECEIVES + SENDS, requests, MPI_STATUSES_IGNORE);
        for (int i = 0; i < RECEIVES; i++) CHECK_EQUAL(values[i], i);
    } else {
        for (int i = 0; i < RECEIVES; i++) send_int(i, 0, 0);
        for (int i = RECEIVES; i < RECEIVES + SENDS; i++) CHECK_EQUAL(receive_int(0, 0), i);
    }
    free(requests);
    free(values);
    return test_finish();
}
