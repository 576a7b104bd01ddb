/* Two spawned jobs that have never met learn of each other in MPI_Intercomm_create. */
/* test: abis=standard */
#include "family.h"

int main(int count, char **arguments) {
    (void)count;
    MPI_Comm inter, family, cousins;
    bool is_child = *family_start(arguments);
    inter = is_child ? parent : spawn("child", 2, MPI_COMM_SELF);
    MPI_Intercomm_merge(inter, is_child, &family);
    MPI_Intercomm_create(family, 0, WORLD, !rank, 7, &cousins);
    check_and_disconnect(&cousins, 3);
    MPI_Comm_disconnect(&family);
    MPI_Comm_disconnect(&inter);
    return test_finish();
}
