#include "abi/tools.h"

int abi_pvar_handle_alloc(void *session, int index, const void *object, void **handle, int *count) {
    bool bound = object && tool_pvar_needs_comm(index);
    return tool_pvar_handle_alloc(session, index, bound ? comm_in(*(const MPI_Comm *)object) : NULL,
                                  handle, count);
}

/* Open MPI's interface has no events. */
#if MPI_VERSION >= 4

int abi_event_get_info(int index, char *name, int *name_room, int *verbosity, MPI_Datatype *types,
                       MPI_Aint *displacements, int *elements, void **enumeration,
                       struct info **info, char *help, int *help_room, int *binding) {
    int error = tool_event_get_info(index, name, name_room, verbosity, enumeration, info, help,
                                    help_room, binding);
    if (error || !elements) return error;
    if (*elements > 0 && types) types[ONLY_ELEMENT] = MPI_INT;
    if (*elements > 0 && displacements) displacements[ONLY_ELEMENT] = 0;
    *elements = 1;
    return SL_SUCCESS;
}

static void occurred(callback *function, void *event, void *registration, int safety, void *state) {
    ((MPI_T_event_cb_function *)function)(event, registration, MPI_T_cb_safety_out(safety), state);
}

static void dropped(callback *function, int64_t count, void *registration, int source, int safety,
                    void *state) {
    ((MPI_T_event_dropped_cb_function *)function)(count, registration, source,
                                                  MPI_T_cb_safety_out(safety), state);
}

static void freed(callback *function, void *registration, int safety, void *state) {
    ((MPI_T_event_free_cb_function *)function)(registration, MPI_T_cb_safety_out(safety), state);
}

const struct event_trampolines event_trampolines = {occurred, dropped, freed};

#endif
