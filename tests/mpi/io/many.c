/* Open files are limited only by the hard limit on descriptors, and the error says so. */
/* test: ranks=1,3 abis=standard */
#include "files.h"

#include <sys/resource.h>

enum { SOFT = 100, HARD = 500, SPARE = 100 };

int main(void) {
    static MPI_File files[HARD];
    char text[MPI_MAX_ERROR_STRING];
    int count = 0, error;
    test_start();
    enter_directory();
    if (rank == size - 1) CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){SOFT, HARD}) == 0);
    while (
        !(error = MPI_File_open(MPI_COMM_WORLD, "many", TEMPORARY, MPI_INFO_NULL, &files[count])))
        CHECK(++count < HARD);
    CHECK_CLASS(error, MPI_ERR_IO);
    MPI_Error_string(error, text, &(int){0});
    CHECK(count > HARD - SPARE && strstr(text, "ulimit -Hn"));
    for (int i = 0; i < count; i++) MPI_File_seek_shared(files[i], i, MPI_SEEK_SET);
    for (int i = 0; i < count; i++) {
        MPI_Offset position;
        MPI_File_get_position_shared(files[i], &position);
        CHECK_EQUAL(position, i);
    }
    while (count--) CHECK_CLASS(MPI_File_close(&files[count]), MPI_SUCCESS);
    leave_directory();
    return test_finish();
}
