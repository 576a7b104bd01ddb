/* Between Fortran's handles and the core's objects. */
#pragma once

#include "abi/fortran/support.h"
#include "abi/handles.h"

/* NULL for a handle that is null, freed or of another kind. */
static inline struct object *object_of_number(enum object_kind kind, int number) {
    uint32_t index = index_of_number(kind, number);
    return index < OBJECT_FIRST_INDEX ? predefined_object(kind, index) : object_at(kind, index);
}

static inline int number_of_object(const struct object *object) {
    return number_of_index(object->kind, object->index);
}
