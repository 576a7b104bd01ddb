/* An epoch of very many operations takes little memory, even if its target comes late. */
/* test: ranks=2 abis=standard skip=budget */
#include "windows.h"

#include <malloc.h>
#include <unistd.h>

enum { OPERATIONS = 150000, CELLS = 32, ALLOWED = 8 << 20 };

static void check_heap(size_t before) {
    CHECK(mallinfo2().uordblks < before + ALLOWED);
}

static void flood(const char *eager) {
    static long ones[CELLS];
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "eager_send", eager);
    struct array array = array_open(ON_HEAP, CELLS, info);
    size_t before = mallinfo2().uordblks;
    for (int i = 0; i < CELLS; i++) ones[i] = 1;
    if (rank == 0) usleep(100000);
    check_heap(before);
    epoch_begin(&array, BY_FENCE);
    for (int i = 0; rank && i < OPERATIONS; i++) {
        MPI_Accumulate(ones, CELLS, MPI_LONG, 0, 0, CELLS, MPI_LONG, MPI_SUM, array.win);
        if (i % 10000 == 0) check_heap(before);
    }
    epoch_end(&array, BY_FENCE);
    if (rank == 0) CHECK_EQUAL(array.cells[CELLS - 1], OPERATIONS);
    array_close(&array);
    MPI_Info_free(&info);
}

int main(void) {
    test_start();
    flood("true");
    flood("false");
    return test_finish();
}
