/* Objects that live on the heap. */
#pragma once

#include "base/object.h"

/* A zeroed object of `bytes` with one reference; NULL, with the cause recorded, if out of memory.
 */
void *object_new(size_t bytes, enum object_kind kind, void (*destroy)(struct object *));

/* The last step of its destroy function, or all of it. */
void object_delete(struct object *object);

/* The same for something that starts with an active request, which has no methods. */
void *request_new(size_t bytes, struct object *owner);
