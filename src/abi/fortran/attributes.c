/* The procedures that carry attributes' values, and the predefined callbacks. */
#include "abi/fortran/glue.h"

void mpi_null_copy_fn_(const int *owner, const int *key, const void *state, const void *value,
                       void *copy, int *keep, int *ierror) {
    *keep = false;
    *ierror = MPI_SUCCESS;
}

void mpi_null_delete_fn_(const int *owner, const int *key, const void *value, const void *state,
                         int *ierror) {
    *ierror = MPI_SUCCESS;
}

void mpi_comm_dup_fn_(const int *owner, const int *key, const MPI_Aint *state,
                      const MPI_Aint *value, MPI_Aint *copy, int *keep, int *ierror) {
    *copy = *value;
    *keep = true;
    *ierror = MPI_SUCCESS;
}

void mpi_dup_fn_(const int *owner, const int *key, const int *state, const int *value, int *copy,
                 int *keep, int *ierror) {
    *copy = *value;
    *keep = true;
    *ierror = MPI_SUCCESS;
}

/* The core's own plain copy keeps a value that C set a pointer. */
static procedure *unless_plain(procedure *copy) {
    return copy == (procedure *)mpi_comm_dup_fn_ || copy == (procedure *)mpi_dup_fn_ ? NULL : copy;
}

/* The three procedures for one kind of object and one type of value. */
#define ATTRIBUTE_PROCEDURES(kind, type, create, create_name, set, set_name, get, get_name)     \
    void create(procedure *copy, procedure *delete, int *key, const type *state, int *ierror) { \
        report(ierror, sluice_create_keyval(create_name, kind, sizeof(type) > sizeof(int),      \
                                            unless_plain(copy), delete, key, *state));          \
    }                                                                                           \
    void set(const int *owner, const int *key, const type *value, int *ierror) {                \
        report(ierror, sluice_set_attr(set_name, kind, sizeof(type) > sizeof(int), *owner,      \
                                       KEY_IN(*key), *value));                                  \
    }                                                                                           \
    void get(const int *owner, const int *key, void *value, int *found, int *ierror) {          \
        report(ierror, sluice_get_attr(get_name, kind, sizeof(type) > sizeof(int), *owner,      \
                                       KEY_IN(*key), value, found));                            \
    }

ATTRIBUTE_PROCEDURES(OBJECT_COMM, MPI_Aint, mpi_comm_create_keyval_, "MPI_Comm_create_keyval",
                     mpi_comm_set_attr_, "MPI_Comm_set_attr", mpi_comm_get_attr_,
                     "MPI_Comm_get_attr")
ATTRIBUTE_PROCEDURES(OBJECT_DATATYPE, MPI_Aint, mpi_type_create_keyval_, "MPI_Type_create_keyval",
                     mpi_type_set_attr_, "MPI_Type_set_attr", mpi_type_get_attr_,
                     "MPI_Type_get_attr")
ATTRIBUTE_PROCEDURES(OBJECT_WINDOW, MPI_Aint, mpi_win_create_keyval_, "MPI_Win_create_keyval",
                     mpi_win_set_attr_, "MPI_Win_set_attr", mpi_win_get_attr_, "MPI_Win_get_attr")
ATTRIBUTE_PROCEDURES(OBJECT_COMM, int, mpi_keyval_create_, "MPI_Keyval_create", mpi_attr_put_,
                     "MPI_Attr_put", mpi_attr_get_, "MPI_Attr_get")
