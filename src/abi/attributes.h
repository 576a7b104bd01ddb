/* Attributes as C sees them. */
#pragma once

#include "abi/handles.h"
#include "comm/attribute.h"

/* Puts the interface's own numbers into the predefined attributes. */
void attributes_publish(void);

/* The body of MPI_COMM_DUP_FN, where that is a real function. */
static inline int attribute_keep(void *value, void *copy, int *keep) {
    *(void **)copy = value;
    *keep = true;
    return MPI_SUCCESS;
}

int abi_create_keyval(enum object_kind target, callback *copy, callback *delete, int *key,
                      void *extra_state);
int abi_get_attr(struct object *owner, int key, void **value, int *found);
