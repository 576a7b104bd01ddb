/* Datatype calls that MPI 3.0 removed, and that older Fortran programs still make. Their addresses
 * are plain integers. */
#include "abi/fortran/glue.h"

/* The high half is lost, but the distance between two nearby variables is still right. */
void mpi_address_(void *location, int *address, int *ierror) {
    MPI_Aint wide = 0;
    report(ierror, MPI_Get_address(choice_in(location), &wide));
    *address = (int)wide;
}

static void give_type(int code, MPI_Datatype made, int *type, int *ierror) {
    if (!code) *type = TO_FORTRAN(Type, made);
    report(ierror, code);
}

void mpi_type_hvector_(const int *count, const int *length, const int *stride, const int *old,
                       int *type, int *ierror) {
    MPI_Datatype made = MPI_DATATYPE_NULL;
    int code = MPI_Type_create_hvector(*count, *length, *stride, TO_C(Type, *old), &made);
    give_type(code, made, type, ierror);
}

/* `old` is an array in a struct, and otherwise one type. */
static void create_blocks(bool is_struct, int count, const int *lengths, const int *displacements,
                          const int *old, int *type, int *ierror) {
    struct fortran_call call;
    call_begin(&call);
    MPI_Aint *wide = sluice_take(&call, count, sizeof *wide);
    MPI_Datatype *members = sluice_take(&call, count, sizeof(MPI_Datatype));
    for (int i = 0; !call.error && i < count; i++) {
        wide[i] = displacements[i];
        if (is_struct) members[i] = TO_C(Type, old[i]);
    }
    MPI_Datatype made = MPI_DATATYPE_NULL;
    int code;
    if (call.error)
        code = sluice_refuse(&call, is_struct ? "MPI_Type_struct" : "MPI_Type_hindexed",
                             OBJECT_KINDS, 0);
    else if (is_struct)
        code = MPI_Type_create_struct(count, lengths, wide, members, &made);
    else
        code = MPI_Type_create_hindexed(count, lengths, wide, TO_C(Type, *old), &made);
    call_finish(&call, NULL);
    give_type(code, made, type, ierror);
}

void mpi_type_hindexed_(const int *count, const int *lengths, const int *displacements,
                        const int *old, int *type, int *ierror) {
    create_blocks(false, *count, lengths, displacements, old, type, ierror);
}

void mpi_type_struct_(const int *count, const int *lengths, const int *displacements,
                      const int *members, int *type, int *ierror) {
    create_blocks(true, *count, lengths, displacements, members, type, ierror);
}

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
