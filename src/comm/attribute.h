/* Attributes of communicators, datatypes and windows, and their keys. A key is an int: one of the
 * predefined SL_* keys, or the index of a keyval object. */
#pragma once

#include "base/object.h"

/* Who sets or reads a value. C reads what Fortran set as a pointer to it. */
enum attribute_language {
    ATTRIBUTE_C,
    ATTRIBUTE_FORTRAN_ADDRESS, /* INTEGER(KIND=MPI_ADDRESS_KIND) */
    ATTRIBUTE_FORTRAN_INTEGER, /* The plain INTEGER of MPI_ATTR_PUT */
};

/* A trampoline calls the program's function with its own handles, and returns an SL_* class.
 * Values are as `language` reads them. A NULL trampoline copies nothing, or does nothing. */
struct keyval_callbacks {
    int (*call_copy)(const struct keyval_callbacks *callbacks, struct object *owner, int key,
                     intptr_t value, intptr_t *copy, bool *keep);
    int (*call_delete)(const struct keyval_callbacks *callbacks, struct object *owner, int key,
                       intptr_t value);
    void (*copy_function)(void), (*delete_function)(void);
    intptr_t extra_state;
    enum attribute_language language;
};

/* The `call_copy` of MPI_COMM_DUP_FN and its kin. */
int keyval_copy_as_is(const struct keyval_callbacks *callbacks, struct object *owner, int key,
                      intptr_t value, intptr_t *copy, bool *keep);

/* These back MPI_{Comm,Type,Win}_{create,free}_keyval. */
int keyval_create(enum object_kind target, const struct keyval_callbacks *callbacks, int *key);
int keyval_free(enum object_kind target, int *key);

/* These back MPI_{Comm,Type,Win}_{set,get,delete}_attr. `value` is written only if found. */
int attribute_set(struct object *owner, int key, intptr_t value, enum attribute_language language);
int attribute_get(struct object *owner, int key, intptr_t *value, int *found,
                  enum attribute_language language);
int attribute_delete(struct object *owner, int key);

/* Run the copy callbacks, and the delete callbacks (newest first). The core does this for
 * communicators and windows; the front end does it around type_dup and type_free. */
int attribute_copy_all(struct object *from, struct object *to);
int attribute_delete_all(struct object *owner);

/* Gives a window one of its predefined attributes. */
int attribute_preset(struct object *owner, int key, intptr_t value,
                     enum attribute_language language);

/* What every communicator answers for the predefined keys. Programs get pointers to these, so a
 * front end stores `host`, `io` and `last_used_code` here in its own numbering. */
struct predefined_attributes {
    int tag_ub, io, host, wtime_is_global, appnum, last_used_code, universe_size, survives;
};

extern INTERNAL struct predefined_attributes predefined_attributes;

/* How communicators and windows begin. */
struct attribute_owner {
    struct object object;
    struct errhandler *errhandler;
    struct attributes *attributes;
};
