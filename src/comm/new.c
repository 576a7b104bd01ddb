#include "comm/new.h"

#include "base/memory.h"
#include "engine/request.h"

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

static void request_delete(struct object *object) {
    request_destroy((struct request *)object);
    free(object);
}

void *request_new(size_t bytes, struct object *owner) {
    static const struct request_methods no_methods;
    struct request *request = allocate(1, bytes, "requests");
    if (!request || !request_init(request, &no_methods, owner, request_delete)) return request;
    free(request);
    return NULL;
}
