/* Usage: file-use read|write FILE MEBIBYTES. Each rank moves its share, and an error ends the job.
 */
#include "mpi/check.h"

int main(int argc, char **argv) {
    test_start();
    CHECK(argc == 4);
    bool writing = strcmp(argv[1], "write") == 0;
    int bytes = (int)strtol(argv[3], NULL, 10) << 20;
    char *data = memset(test_allocate(bytes, 1), writing, bytes);
    MPI_File file;
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, argv[2],
                  writing ? MPI_MODE_CREATE | MPI_MODE_WRONLY : MPI_MODE_RDONLY, MPI_INFO_NULL,
                  &file);
    if (writing)
        MPI_File_write_at(file, (MPI_Offset)rank * bytes, data, bytes, MPI_CHAR, MPI_STATUS_IGNORE);
    else
        MPI_File_read_at(file, (MPI_Offset)rank * bytes, data, bytes, MPI_CHAR, MPI_STATUS_IGNORE);
    CHECK(!memchr(data, 0, bytes));
    MPI_File_close(&file);
    free(data);
    return test_finish();
}
