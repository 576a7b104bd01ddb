/* Reads and writes of more than 2^31 bytes, which Linux cuts short, are carried through. The file
 * is nearly all a hole, and the long write goes to /dev/null. */
/* test: ranks=1 abis=standard timeout=120 */
#include "mpi/huge.h"

static void check_count(const MPI_Status *status) {
    MPI_Count count;
    MPI_Get_count_c(status, MPI_BYTE, &count);
    CHECK_EQUAL(count, BYTES);
}

int main(void) {
    MPI_File file;
    MPI_Status status;
    char path[64];
    test_start();
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    unsigned char *buffer = huge_buffer(1, 10), *end = buffer + BYTES - STRETCH;
    snprintf(path, sizeof path, "/proc/self/fd/%d", memfd_create("file", 0));
    MPI_File_open(MPI_COMM_SELF, path, MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at(file, end - buffer, end, STRETCH, MPI_BYTE, &status);
    memset(end, 0, STRETCH);
    MPI_File_read_at_all_c(file, 0, buffer, (MPI_Count)BYTES, MPI_BYTE, &status);
    check_count(&status);
    check_ends(buffer, 0, 10);
    MPI_File_close(&file);

    MPI_File_open(MPI_COMM_SELF, "/dev/null", MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_write_c(file, buffer, (MPI_Count)BYTES, MPI_BYTE, &status);
    check_count(&status);
    MPI_File_close(&file);
    return test_finish();
}
