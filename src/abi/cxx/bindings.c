/* libmpi_cxx.so.40: what every C++ program built with Open MPI 4's header imports, whether or not
 * it uses the MPI:: classes. Written in C under the mangled names, so it needs no C++ runtime. */

#include <mpi.h>

#pragma GCC visibility push(default)

/* Each class is a table of virtual functions and one handle. */
struct cxx_object {
    const void *const *methods;
    void *handle;
};

typedef void cxx_user_function(const void *in, void *inout, int count, struct cxx_object *type);

void construct_comm(struct cxx_object *comm) __asm__("_ZN3MPI4CommC2Ev");
void free_datatype(struct cxx_object *type) __asm__("_ZN3MPI8Datatype4FreeEv");
void free_window(struct cxx_object *window) __asm__("_ZN3MPI3Win4FreeEv");

/* The program's own table for MPI::Datatype. Its functions start two words in. */
extern const void *const datatype_methods[] __asm__("_ZTVN3MPI8DatatypeE") __attribute__((weak));
enum { FIRST_METHOD = 2 };

/* MPI::Comm is abstract, so the constructor that calls this one sets the methods. */
void construct_comm(struct cxx_object *comm) {
    comm->handle = MPI_COMM_NULL;
}

void free_datatype(struct cxx_object *type) {
    MPI_Type_free((MPI_Datatype *)&type->handle);
}

void free_window(struct cxx_object *window) {
    MPI_Win_free((MPI_Win *)&window->handle);
}

void ompi_mpi_cxx_op_intercept(void *in, void *inout, const int *count, const MPI_Datatype *type,
                               cxx_user_function *function) {
    struct cxx_object object = {datatype_methods ? datatype_methods + FIRST_METHOD : NULL, *type};
    function(in, inout, *count, &object);
}

#pragma GCC visibility pop
