/* Error-handler objects. The front end invokes them. */
#pragma once

#include "base/object.h"

struct errhandler {
    struct object object;
    enum object_kind target; /* What it may be set on. Predefined handlers suit anything. */
    void (*function)(void);  /* The program's; NULL in a predefined handler. */
    /* The front end's way to call `function`. The code is in the front end's own numbering, and
     * is returned as the function left it. */
    int (*trampoline)(const struct errhandler *handler, struct object *owner, int code);
};

typedef int errhandler_trampoline(const struct errhandler *, struct object *owner, int code);

extern INTERNAL struct errhandler errors_are_fatal, errors_abort, errors_return;

/* In a communicator, window, file or session, `struct errhandler *errhandler` directly follows
 * the object, holds a reference, and is never NULL. */
static inline struct errhandler **errhandler_slot(struct object *owner) {
    return (struct errhandler **)(owner + 1);
}

/* The handler of any object, or NULL if its kind has none. */
struct errhandler *errhandler_of(struct object *owner);

/* These back MPI_{Comm,Win,File,Session}_{create,set}_errhandler. */
int errhandler_create(enum object_kind target, void (*function)(void),
                      errhandler_trampoline *trampoline, struct errhandler **handler);
int errhandler_set(struct object *owner, struct errhandler *handler);

int errhandler_free(struct errhandler *handler);

/* Fails with SL_ERR_ERRHANDLER if the handler was made for another kind of object. */
int errhandler_check(const struct errhandler *handler, enum object_kind target);

static inline struct errhandler *errhandler_retain(struct errhandler *handler) {
    object_retain(&handler->object);
    return handler;
}
