/* Sources outrun a master that serves them one at a time. Memory stays within the budget. */
/* test: ranks=3 abis=standard settings=flow_budget=1m skip=budget */
#include "memory.h"

/* The waiting source's payloads alone come to 24 MiB. */
enum { MESSAGES = 400000, COUNT = 8 };

int main(void) {
    test_start();
    long before = peak_mib();
    for (int source = 1; source < size; source++)
        for (long i = 0; i < MESSAGES; i++) {
            long values[COUNT] = {rank == source ? i : -1};
            if (rank == source) MPI_Send(values, COUNT, MPI_LONG, 0, 7, WORLD);
            if (rank != 0) continue;
            MPI_Status status;
            MPI_Probe(source, MPI_ANY_TAG, WORLD, &status);
            MPI_Recv(values, COUNT, MPI_LONG, source, status.MPI_TAG, WORLD, MPI_STATUS_IGNORE);
            CHECK_EQUAL(values[0], i);
        }
    check_growth_mib(before, 8);
    return test_finish();
}
