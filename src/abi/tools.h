/* The tool interface's front end: its handles, and the calls that take or give MPI's. */
#pragma once

#include "abi/handles.h"
#include "diagnose/tool.h"

static inline void *tool_in(void *handle) {
    return handle;
}

static inline void *tool_out(void *object) {
    return object;
}

static inline void *pvar_handle_in(MPI_T_pvar_handle handle) {
    return handle == MPI_T_PVAR_ALL_HANDLES ? TOOL_ALL_HANDLES : handle;
}

extern INTERNAL const struct event_trampolines event_trampolines;
#define EVENT_TRAMPOLINES (&event_trampolines)
#define ONLY_ELEMENT 0

int abi_pvar_handle_alloc(void *session, int index, const void *object, void **handle, int *count);
int abi_event_get_info(int index, char *name, int *name_room, int *verbosity, MPI_Datatype *types,
                       MPI_Aint *displacements, int *elements, void **enumeration,
                       struct info **info, char *help, int *help_room, int *binding);
