/* The C half of mixed.F90. */
#include <mpi.h>

static int barriers;

int MPI_Barrier(MPI_Comm comm) {
    barriers++;
    return PMPI_Barrier(comm);
}

int c_barriers_(void) {
    return barriers;
}

void c_start_receive_(int *value, const MPI_Fint *comm, MPI_Fint *request) {
    MPI_Request started;
    MPI_Irecv(value, 1, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_Comm_f2c(*comm), &started);
    *request = MPI_Request_c2f(started);
}

int c_tag_of_(const MPI_Fint *from_fortran) {
    MPI_Status status;
    MPI_Status_f2c(from_fortran, &status);
    return status.MPI_TAG;
}

int c_ignores_(const MPI_Fint *status) {
#if MPI_VERSION >= 4
    if (status == (MPI_Fint *)MPI_F08_STATUS_IGNORE) return 1;
#endif
    return status == MPI_F_STATUS_IGNORE;
}

int c_read_attribute_(const MPI_Fint *comm, const int *key) {
    MPI_Aint *value;
    int found;
    MPI_Comm_get_attr(MPI_Comm_f2c(*comm), *key, &value, &found);
    return found ? (int)*value : -1;
}

void c_point_attribute_at_(const MPI_Fint *comm, const int *key, int *variable) {
    MPI_Comm_set_attr(MPI_Comm_f2c(*comm), *key, variable);
}
