/* Gives files their error handlers, and calls a representation's functions with MPI's handles. */
#include "abi/files.h"

#include "abi/raise.h"
#include "io/file.h"

int abi_file_close(struct file *file) {
    int error = file_close(file);
    if (error) blame(&file->object);
    object_release(&file->object);
    return error;
}

static int call_conversion(const struct representation *representation, callback *function,
                           void *memory, struct datatype *type, int64_t count, void *stored,
                           int64_t position) {
    MPI_Datatype handle = datatype_out(type);
    if (representation->large)
        return ((MPI_Datarep_conversion_function_c *)function)(memory, handle, count, stored,
                                                               position, representation->state);
    return ((MPI_Datarep_conversion_function *)function)(memory, handle, (int)count, stored,
                                                         position, representation->state);
}

static int call_extent(const struct representation *representation, struct datatype *type,
                       int64_t *extent) {
    MPI_Datarep_extent_function *function = (MPI_Datarep_extent_function *)representation->extent;
    MPI_Aint answer = 0;
    int code = function(datatype_out(type), &answer, representation->state);
    *extent = answer;
    return code;
}

int abi_register_datarep(const char *name, callback *read, callback *write, callback *extent,
                         void *state, bool large) {
    static const struct representation_trampolines trampolines = {call_conversion, call_extent};
    return representation_register(&(struct representation){.trampolines = &trampolines,
                                                            .read = read,
                                                            .write = write,
                                                            .extent = extent,
                                                            .state = state,
                                                            .large = large,
                                                            .name = name});
}
