/* From handles to objects and back. Each interface turns a handle into an index (interface.h in its
 * directory); the typed functions, such as comm_in and comm_out, are generated. */
#pragma once

#include "comm/comm.h"
#include "datatype/op.h"
#include "engine/lock.h"
#include "p2p/p2p.h"

/* Wide enough for a handle of any kind. */
typedef uintptr_t any_handle;

/* A function of the program's, of any type. */
typedef void callback(void);

#include "interface.h"

/* NULL for a null handle's index, and for one of another kind. */
static ALWAYS_INLINE struct object *predefined_object(enum object_kind kind, uint32_t index) {
    switch (kind) {
    case OBJECT_COMM:
        if (LIKELY(index == COMM_WORLD_INDEX)) return &comm_world.object;
        return index == COMM_SELF_INDEX ? &comm_self.object : NULL;
    case OBJECT_DATATYPE: return (struct object *)datatype_predefined(index);
    case OBJECT_OP: return (struct object *)op_predefined(index);
    case OBJECT_REQUEST: return index == REQUEST_FINISHED_INDEX ? &request_finished.object : NULL;
    case OBJECT_GROUP: return index == GROUP_EMPTY_INDEX ? &group_empty.object : NULL;
    case OBJECT_INFO: return index == INFO_ENV_INDEX ? &info_env.object : NULL;
    case OBJECT_MESSAGE: return index == MESSAGE_NO_PROC_INDEX ? &message_no_proc : NULL;
    case OBJECT_ERRHANDLER:
        if (index == ERRORS_ARE_FATAL_INDEX) return &errors_are_fatal.object;
        if (index == ERRORS_ABORT_INDEX) return &errors_abort.object;
        return index == ERRORS_RETURN_INDEX ? &errors_return.object : NULL;
    default: return NULL;
    }
}

/* NULL for a handle that is null, freed or of another kind. */
static ALWAYS_INLINE struct object *object_of_handle(enum object_kind kind, any_handle handle) {
    uint32_t index = index_of_handle(kind, handle);
    bool predefined = index < OBJECT_FIRST_INDEX;
    if (kind == OBJECT_REQUEST ? UNLIKELY(predefined) : LIKELY(predefined))
        return predefined_object(kind, index);
    return object_at(kind, index);
}

static inline any_handle handle_of_object(const struct object *object) {
    return handle_of_index(object->kind, object->index);
}

/* Records why a handle has no object. `null_name` is set if it is the null handle. */
COLD void report_handle(const char *name, enum object_kind kind, any_handle handle,
                        const char *null_name);

#include "typed_handles.h"
