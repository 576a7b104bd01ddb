/* MPI_Alloc_mem and MPI_Free_mem. */
/* test: ranks=1 skip=budget,tcp,hosts */
#include "mpi/check.h"

static void memory_is_aligned_as_asked(void) {
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_minimum_memory_alignment", "1048576");
    for (MPI_Aint bytes = 0; bytes < 1 << 22; bytes = 30 * bytes + 1) {
        char *memory;
        CHECK_EQUAL(MPI_Alloc_mem(bytes, info, &memory), MPI_SUCCESS);
        CHECK_EQUAL((uintptr_t)memory % 1048576, 0);
        memset(memory, 1, (size_t)bytes);
        CHECK_EQUAL(MPI_Free_mem(memory), MPI_SUCCESS);
    }
    MPI_Info_free(&info);
}

static void allocations_take_no_descriptor_each(void) {
    static char *blocks[3000];
    for (int i = 0; i < LENGTH(blocks); i++) MPI_Alloc_mem(1 << 16, MPI_INFO_NULL, &blocks[i]);
    FILE *file = fopen("/dev/null", "r");
    CHECK(file && fileno(file) < 100);
    fclose(file);
    for (int i = 0; i < LENGTH(blocks); i++) CHECK_EQUAL(MPI_Free_mem(blocks[i]), MPI_SUCCESS);
}

static void foreign_memory_is_refused(void) {
    CHECK_CLASS(MPI_Free_mem(&rank), MPI_ERR_BASE);
}

int main(void) {
    test_start();
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    RUN(memory_is_aligned_as_asked);
    RUN(allocations_take_no_descriptor_each);
    RUN(foreign_memory_is_refused);
    return test_finish();
}
