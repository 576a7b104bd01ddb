/* One communicator and one window outlast every counter of 16 bits. */
/* test: ranks=1,2 abis=standard skip=budget,tcp,hosts timeout=120 */
#include "mpi/check.h"

enum { ROUNDS = 70000 };

/* The root runs ahead, so that ranks on a busy machine need not take turns for each round. */
static void broadcasts(void) {
    for (int round = 0; round < ROUNDS; round++) {
        int value = rank ? -1 : round;
        MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
        CHECK_EQUAL(value, round);
    }
}

static void gets_in_one_epoch(void) {
    static int cells[ROUNDS], got[ROUNDS];
    MPI_Win window;
    for (int i = 0; i < ROUNDS; i++) cells[i] = i;
    MPI_Win_create(cells, sizeof cells, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    for (int i = 0; i < ROUNDS; i++)
        MPI_Get(&got[i], 1, MPI_INT, (rank + 1) % size, i, 1, MPI_INT, window);
    MPI_Win_fence(0, window);
    for (int i = 0; i < ROUNDS; i++) CHECK_EQUAL(got[i], i);
    for (int round = 0; size == 1 && round < ROUNDS; round++) {
        MPI_Put(&got[round], 1, MPI_INT, 0, 0, 1, MPI_INT, window);
        MPI_Win_fence(0, window);
        CHECK_EQUAL(cells[0], round);
    }
    MPI_Win_free(&window);
}

int main(void) {
    test_start();
    RUN(broadcasts);
    RUN(gets_in_one_epoch);
    return test_finish();
}
