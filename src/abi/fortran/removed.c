/* The queries that MPI 3.0 removed, and that older Fortran programs still make. Their addresses are
 * plain integers. */
#include "abi/fortran/glue.h"

struct bounds {
    MPI_Aint lb, extent;
};

static struct bounds bounds_of(int type, int *ierror) {
    struct bounds bounds = {0};
    report(ierror, MPI_Type_get_extent(TO_C(Type, type), &bounds.lb, &bounds.extent));
    return bounds;
}

void mpi_type_extent_(const int *type, int *extent, int *ierror) {
    *extent = (int)bounds_of(*type, ierror).extent;
}

void mpi_type_lb_(const int *type, int *lb, int *ierror) {
    *lb = (int)bounds_of(*type, ierror).lb;
}

void mpi_type_ub_(const int *type, int *ub, int *ierror) {
    struct bounds bounds = bounds_of(*type, ierror);
    *ub = (int)(bounds.lb + bounds.extent);
}
