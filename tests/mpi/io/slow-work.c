/* Ranks that all wait while a thread of the library does their file work are not deadlocked. */
/* test: abis=standard settings=deadlock_delay=10 */
#include "files.h"

static int store_slowly(void *memory, MPI_Datatype type, int count, void *stored,
                        MPI_Offset position, void *state) {
    (void)type, (void)state;
    usleep(500000);
    memcpy(stored, (char *)memory + position, count);
    return MPI_SUCCESS;
}

static int measure(MPI_Datatype type, MPI_Aint *extent, void *state) {
    (void)type, (void)state;
    *extent = 1;
    return MPI_SUCCESS;
}

int main(void) {
    static char data[100000];
    MPI_Request request;
    MPI_Status status;
    test_start_threads(MPI_THREAD_MULTIPLE);
    MPI_Register_datarep("slow", MPI_CONVERSION_FN_NULL, store_slowly, measure, NULL);
    MPI_File file = open_file("/dev/null", MPI_MODE_WRONLY);
    MPI_File_set_view(file, 0, MPI_CHAR, MPI_CHAR, "slow", MPI_INFO_NULL);
    MPI_File_iwrite_all(file, data, sizeof data, MPI_CHAR, &request);
    MPI_Wait(&request, &status);
    CHECK_EQUAL(count_of(&status, MPI_CHAR), sizeof data);
    MPI_File_close(&file);
    return test_finish();
}
