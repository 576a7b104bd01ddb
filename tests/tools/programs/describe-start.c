/* Prints what MPI_INFO_ENV says of this rank's program. */
#include "mpi/check.h"

int main(void) {
    static const char *const keys[] = {"maxprocs", "argv", "mpi_initial_errhandler"};
    test_start();
    for (int i = 0; i < LENGTH(keys); i++) {
        char value[MPI_MAX_INFO_VAL] = "";
        MPI_Info_get_string(MPI_INFO_ENV, keys[i], &(int){sizeof value}, value, &(int){0});
        printf("%s%c", value, i < LENGTH(keys) - 1 ? '|' : '\n');
    }
    return test_finish();
}
