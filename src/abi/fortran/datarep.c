/* Data representations whose conversions are written in Fortran. */
#include "abi/fortran/glue.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef void converter(void *user, int *type, void *count, void *file, MPI_Offset *position,
                       MPI_Aint *state, int *code);
typedef void measurer(int *type, MPI_Aint *extent, MPI_Aint *state, int *code);

struct datarep {
    struct datarep *next;
    converter *read, *write;
    measurer *extent;
    MPI_Aint state;
    bool large;
};

/* A representation cannot be withdrawn. */
static struct datarep *_Atomic registered;

__attribute__((destructor)) static void free_datareps(void) {
    for (struct datarep *each = registered, *next; each; each = next) {
        next = each->next;
        free(each);
    }
}

/* Only its address matters. */
void mpi_conversion_fn_null_(void *user, int *type, void *count, void *file, MPI_Offset *position,
                             MPI_Aint *state, int *code) {
    *code = MPI_SUCCESS;
}

static int convert(converter *function, void *user, MPI_Datatype type, MPI_Count count, void *file,
                   MPI_Offset position, struct datarep *datarep) {
    int handle = TO_FORTRAN(Type, type), length = (int)count, code = MPI_SUCCESS;
    function(user, &handle, datarep->large ? (void *)&count : &length, file, &position,
             &datarep->state, &code);
    return code;
}

static int call_read(void *user, MPI_Datatype type, int count, void *file, MPI_Offset position,
                     void *datarep) {
    return convert(((struct datarep *)datarep)->read, user, type, count, file, position, datarep);
}

static int call_write(void *user, MPI_Datatype type, int count, void *file, MPI_Offset position,
                      void *datarep) {
    return convert(((struct datarep *)datarep)->write, user, type, count, file, position, datarep);
}

static int call_extent(MPI_Datatype type, MPI_Aint *extent, void *state) {
    struct datarep *datarep = state;
    int handle = TO_FORTRAN(Type, type), code = MPI_SUCCESS;
    datarep->extent(&handle, extent, &datarep->state, &code);
    return code;
}

static int register_datarep(const char *name, size_t length, struct datarep given) {
    struct fortran_call call;
    call_begin(&call);
    const char *text = sluice_text(&call, name, length);
    struct datarep *kept = malloc(sizeof *kept);
    int code = MPI_ERR_NO_MEM;
    if (kept && text) {
        *kept = given;
        while (!atomic_compare_exchange_weak(&registered, &kept->next, kept)) continue;
        code = MPI_Register_datarep(text, given.read == mpi_conversion_fn_null_ ? NULL : call_read,
                                    given.write == mpi_conversion_fn_null_ ? NULL : call_write,
                                    call_extent, kept);
    } else {
        free(kept);
        PMPI_File_call_errhandler(MPI_FILE_NULL, code);
    }
    call_finish(&call, NULL);
    return code;
}

void mpi_register_datarep_(const char *name, converter *read, converter *write, measurer *extent,
                           const MPI_Aint *state, int *ierror, size_t length) {
    report(ierror, register_datarep(name, length,
                                    (struct datarep){NULL, read, write, extent, *state, false}));
}

void mpi_register_datarep_c_(const char *name, converter *read, converter *write, measurer *extent,
                             const MPI_Aint *state, int *ierror, size_t length) {
    report(ierror, register_datarep(name, length,
                                    (struct datarep){NULL, read, write, extent, *state, true}));
}
