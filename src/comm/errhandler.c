#include "comm/errhandler.h"

#include "base/error.h"

struct errhandler errors_are_fatal = {.object = OBJECT_PREDEFINED(OBJECT_ERRHANDLER, 0x141)};
struct errhandler errors_abort = {.object = OBJECT_PREDEFINED(OBJECT_ERRHANDLER, 0x142)};
struct errhandler errors_return = {.object = OBJECT_PREDEFINED(OBJECT_ERRHANDLER, 0x143)};

static const char *const owner_names[OBJECT_KINDS] = {
    [OBJECT_COMM] = "communicator",
    [OBJECT_WINDOW] = "window",
    [OBJECT_FILE] = "file",
    [OBJECT_SESSION] = "session",
};

struct errhandler *errhandler_of(struct object *owner) {
    return owner && owner_names[owner->kind] ? *errhandler_slot(owner) : NULL;
}

int errhandler_create(enum object_kind target, void (*function)(void),
                      errhandler_trampoline *trampoline, struct errhandler **handler) {
    struct errhandler *made = object_new(sizeof *made, OBJECT_ERRHANDLER, object_delete);
    if (!made) return SL_ERR_NO_MEM;
    made->target = target;
    made->function = function;
    made->trampoline = trampoline;
    *handler = made;
    return SL_SUCCESS;
}

int errhandler_check(const struct errhandler *handler, enum object_kind target) {
    if (!handler->function || handler->target == target) return SL_SUCCESS;
    return FAIL(SL_ERR_ERRHANDLER, "the error handler was made for a %s, not for a %s",
                owner_names[handler->target], owner_names[target]);
}

int errhandler_set(struct object *owner, struct errhandler *handler) {
    int error = errhandler_check(handler, owner->kind);
    if (error) return error;
    struct errhandler *previous = *errhandler_slot(owner);
    *errhandler_slot(owner) = errhandler_retain(handler);
    return errhandler_free(previous);
}

int errhandler_free(struct errhandler *handler) {
    object_release(&handler->object);
    return SL_SUCCESS;
}
