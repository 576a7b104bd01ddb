/* Long accumulates with gaps on every side make no copy of the whole. */
/* test: ranks=2 skip=budget timeout=120 */
#include "mpi/flow/memory.h"
#include "mpi/rma/windows.h"

enum { COUNT = 5 << 20, CELLS = 2 * COUNT, MOST_MIB = 24 };

static void fetches_and_adds(void) {
    MPI_Datatype spaced;
    MPI_Type_vector(COUNT, 1, 2, MPI_LONG, &spaced);
    MPI_Type_commit(&spaced);
    long *given = test_allocate(CELLS, sizeof(long)), *old = test_allocate(CELLS, sizeof(long));
    for (long i = 0; i < CELLS; i++) given[i] = i, old[i] = -1;
    struct array array = array_open(ON_HEAP, CELLS, MPI_INFO_NULL);
    long before = peak_mib();
    MPI_Win_fence(0, array.win);
    MPI_Accumulate(given, 1, spaced, !rank, 0, 1, spaced, MPI_SUM, array.win);
    MPI_Get_accumulate(given, 1, spaced, old, 1, spaced, !rank, 0, 1, spaced, MPI_SUM, array.win);
    MPI_Win_fence(0, array.win);
    check_growth_mib(before, MOST_MIB);
    for (long i = 0; i < CELLS; i++)
        CHECK(i % 2 ? !array.cells[i] && old[i] == -1 : array.cells[i] == 2 * i && old[i] == i);
    array_close(&array);
    MPI_Type_free(&spaced);
    free(given);
    free(old);
}

int main(void) {
    test_start();
    RUN(fetches_and_adds);
    return test_finish();
}
