/* The wanted message is behind 50 MiB of others. It is found, and the receiver holds few of them.
 */
/* test: abis=standard settings=flow_budget=1m */
#include "memory.h"

enum { MESSAGES = 50000, COUNT = 128, BULK = 1, WANTED = 2 };

static void bury(void) {
    static MPI_Request requests[MESSAGES];
    static long values[MESSAGES + COUNT];
    for (int i = 0; i < LENGTH(values); i++) values[i] = i;
    for (int i = 0; i < MESSAGES; i++)
        MPI_Isend(values + i, COUNT, MPI_LONG, 0, BULK, WORLD, &requests[i]);
    send_int(42, 0, WANTED);
    send_int(43, 0, WANTED);
    MPI_Waitall(MESSAGES, requests, MPI_STATUSES_IGNORE);
}

static void dig(void) {
    long before = peak_mib(), values[COUNT];
    while (!is_waiting(MPI_ANY_SOURCE, WANTED)) continue;
    CHECK_EQUAL(receive_int(MPI_ANY_SOURCE, WANTED), 42);
    CHECK_EQUAL(receive_int(1, WANTED), 43);
    for (int i = 0; i < MESSAGES; i++) {
        MPI_Recv(values, COUNT, MPI_LONG, 1, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
        CHECK(values[0] == i && values[COUNT - 1] == i + COUNT - 1);
    }
    check_growth_mib(before, 8);
}

int main(void) {
    test_start();
    (rank == 0 ? dig : bury)();
    return test_finish();
}
