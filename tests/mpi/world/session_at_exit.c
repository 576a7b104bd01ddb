/* Sessions may be finalised by exit handlers that were registered before they were opened. */
/* test: ranks=1,3 needs=4.0 */
#include "mpi/check.h"

static MPI_Session sessions[2];
static MPI_Comm comm;

static void finalize_first(void) {
    int sum = 1;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm);
    CHECK_EQUAL(sum, size);
    MPI_Comm_free(&comm);
    CHECK_EQUAL(MPI_Session_finalize(&sessions[0]), MPI_SUCCESS);
}

static void finalize_second(void) {
    CHECK_EQUAL(MPI_Session_finalize(&sessions[1]), MPI_SUCCESS);
}

int main(void) {
    MPI_Group group;
    CHECK(!atexit(finalize_first) && !atexit(finalize_second));
    for (int i = 0; i < LENGTH(sessions); i++)
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &sessions[i]);
    MPI_Group_from_session_pset(sessions[0], "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    MPI_Comm_size(comm, &size);
    return 0;
}
