/* The calls that the standard has deprecated, and those it has removed that the peers still export.
 */
/* test: ranks=1 */
#define OMPI_OMIT_MPI1_COMPAT_DECLS 0
#include "mpi/check.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static void attributes_by_their_first_names(void) {
    int key, found, *value;
    MPI_Comm copy;
    MPI_Keyval_create(MPI_DUP_FN, MPI_NULL_DELETE_FN, &key, NULL);
    MPI_Attr_put(MPI_COMM_WORLD, key, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Attr_delete(MPI_COMM_WORLD, key);
    MPI_Attr_get(MPI_COMM_WORLD, key, &value, &found);
    CHECK(!found);
    MPI_Attr_get(copy, key, &value, &found);
    CHECK(found && value == &rank);
    MPI_Keyval_free(&key);
    CHECK_EQUAL(key, MPI_KEYVAL_INVALID);
    MPI_Comm_free(&copy);
}

#ifndef MPI_ABI_VERSION
#ifndef MPI_LB /* Open MPI 4's header has lost them, but older programs have not. */
extern struct ompi_predefined_datatype_t ompi_mpi_lb, ompi_mpi_ub;
#define MPI_LB ((MPI_Datatype)&ompi_mpi_lb)
#define MPI_UB ((MPI_Datatype)&ompi_mpi_ub)
#endif

static void check_bounds_and_free(MPI_Datatype type, MPI_Aint lower, MPI_Aint upper) {
    MPI_Aint lb, ub, extent;
    MPI_Type_lb(type, &lb);
    MPI_Type_ub(type, &ub);
    MPI_Type_extent(type, &extent);
    CHECK(lb == lower && ub == upper && extent == upper - lower);
    MPI_Type_free(&type);
}

static void datatypes_of_mpi_1(void) {
    int lengths[] = {1, 1, 1};
    MPI_Aint offsets[] = {-4, 0, 20}, address;
    MPI_Datatype members[] = {MPI_LB, MPI_INT, MPI_UB}, type;
    MPI_Type_struct(3, lengths, offsets, members, &type);
    check_bounds_and_free(type, -4, 20);
    MPI_Type_hindexed(3, lengths, offsets, MPI_INT, &type);
    check_bounds_and_free(type, -4, 24);
    MPI_Type_hvector(3, 2, -12, MPI_INT, &type);
    check_bounds_and_free(type, -24, 8);
    MPI_Address(lengths, &address);
    CHECK_EQUAL(address, (uintptr_t)lengths);
}

static int handled;

// NOLINTNEXTLINE(readability-non-const-parameter): the standard gives this signature.
static void note_error(MPI_Comm *comm, int *code, ...) {
    CHECK(*comm == MPI_COMM_WORLD);
    handled = *code;
}

static void error_handlers_of_mpi_1(void) {
    MPI_Errhandler made, found;
    MPI_Errhandler_create(note_error, &made);
    MPI_Errhandler_set(MPI_COMM_WORLD, made);
    MPI_Errhandler_get(MPI_COMM_WORLD, &found);
    CHECK(found == made);
    MPI_Errhandler_free(&made);
    MPI_Errhandler_free(&found);
    MPI_Send(NULL, 0, MPI_INT, size, 0, MPI_COMM_WORLD);
    CHECK_CLASS(handled, MPI_ERR_RANK);
}
#endif

int main(void) {
    test_start();
    RUN(attributes_by_their_first_names);
#ifndef MPI_ABI_VERSION
    RUN(datatypes_of_mpi_1);
    RUN(error_handlers_of_mpi_1);
#endif
    return test_finish();
}
