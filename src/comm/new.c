#include "comm/new.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

void *object_new(size_t bytes, enum object_kind kind, void (*destroy)(struct object *)) {
    struct object *object = allocate_bytes(bytes, "MPI objects"); /* calloc skips malloc's cache. */
    if (!object) return NULL;
    memset(object, 0, bytes);
    if (!object_init(object, kind, destroy)) return object;
    free(object);
    return NULL;
}

void object_delete(struct object *object) {
    object_forget(object);
    free(object);
}
