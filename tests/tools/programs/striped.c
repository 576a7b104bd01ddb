/* Usage: striped FILE [KEY=VALUE...]. The ranks write interleaved pieces together, from an odd
 * offset, and read them back. Prints the hints that are in force. */
#include "mpi/io/files.h"

enum { PIECES = 100000, START = 5000 };

static void print_hints(MPI_File file) {
    static const char *const keys[] = {"striping_unit", "striping_factor", "cb_nodes",
                                       "cb_buffer_size"};
    MPI_Info info;
    MPI_File_get_info(file, &info);
    for (int index = 0, found; rank == size - 1 && index < LENGTH(keys); index++) {
        char value[32];
        MPI_Info_get_string(info, keys[index], &(int){sizeof value}, value, &found);
        printf("%s\n", found ? value : "-");
    }
    MPI_Info_free(&info);
}

int main(int count, char **arguments) {
    static int out[PIECES], in[PIECES];
    test_start();
    MPI_Info info;
    MPI_Info_create(&info);
    for (int index = 2; index < count; index++) {
        const char *key = strsep(&arguments[index], "=");
        MPI_Info_set(info, key, arguments[index]);
    }
    MPI_File file;
    CHECK_EQUAL(MPI_File_open(MPI_COMM_WORLD, arguments[1], CREATE, info, &file), MPI_SUCCESS);
    MPI_Info_free(&info);
    interleave(file, MPI_INT, sizeof(int), "native");
    for (int index = 0; index < PIECES; index++) out[index] = index * size + rank;
    CHECK_EQUAL(MPI_File_write_at_all(file, START, out, PIECES, MPI_INT, MPI_STATUS_IGNORE), 0);
    CHECK_EQUAL(MPI_File_read_at_all(file, START, in, PIECES, MPI_INT, MPI_STATUS_IGNORE), 0);
    CHECK(memcmp(in, out, sizeof in) == 0);
    print_hints(file);
    MPI_File_close(&file);
    return test_finish();
}
