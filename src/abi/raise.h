/* Beginning and ending a call: the lock, the hooks, and giving an error to the right handler. */
#pragma once

#include "abi/handles.h"

/* An object with nothing but an error handler. */
struct handler_holder {
    struct object object;
    struct errhandler *errhandler;
};

/* Holds the handler of MPI_FILE_NULL, which new files inherit. */
extern INTERNAL struct handler_holder default_file;

/* For a call that is given the handler of an object that it has yet to make. */
#define STAND_IN(name, handler) \
    (&(struct handler_holder){{.index = name##_NULL_INDEX, .kind = OBJECT_##name}, handler}.object)

/* Takes the lock where lock_enter_alone could not, and runs the hooks of check/interpose.h. True if
 * the call is to go on in its checking form. */
bool call_enter(const char *call, int scope, bool any_thread, void *return_address);
void call_leave(void);

/* For a call that is written by hand. */
static ALWAYS_INLINE void call_begin_here(const char *call) {
    if (!lock_enter_alone()) call_enter(call, ALL_ENDPOINTS, false, __builtin_return_address(0));
}

/* Invokes the owner's handler, lets go of the lock, and returns the program's error code. */
COLD int call_fail(int error, const char *call, struct object *owner);

static ALWAYS_INLINE int call_end(int error, const char *call, struct object *owner) {
    if (UNLIKELY(error)) return call_fail(error, call, owner);
    if (UNLIKELY(lock_is_threaded()))
        call_leave();
    else
        lock_add_depth(-1);
    return MPI_SUCCESS;
}

static ALWAYS_INLINE int call_end_unlocked(int error, const char *call, struct object *owner) {
    if (LIKELY(!error)) return MPI_SUCCESS;
    if (!lock_enter_alone()) call_enter(call, ALL_ENDPOINTS, true, __builtin_return_address(0));
    return call_fail(error, call, owner);
}

/* The tool interface has no error handlers, and returns only codes of its own. */
int tool_error_out(int error);

/* For a backing function that is about to fail: this object's handler applies, and the object is
 * kept alive until it has run. */
COLD void blame(struct object *owner);

/* Likewise before MPI_ERR_IN_STATUS: what that object's request failed with. */
COLD void blame_status(int error);

/* Whether an error raised on this object, which may be NULL, ends the job. */
bool errors_are_fatal_for(struct object *owner);

int abi_call_errhandler(struct object *owner, int code);
