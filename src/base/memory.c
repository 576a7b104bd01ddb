#include "base/memory.h"

#include "base/error.h"
#include "base/object.h"

#include <stdlib.h>

void *allocate(size_t count, size_t size, const char *what) {
    void *memory = calloc(max_size(count, 1), max_size(size, 1));
    if (memory) return memory;
    error_record("out of memory for %s (%zu of %zu bytes each)", what, count, size);
    objects_blame_for_shortage();
    return NULL;
}

void *allocate_bytes(size_t bytes, const char *what) {
    void *memory = malloc(max_size(bytes, 1));
    if (memory) return memory;
    error_record("out of memory for %s (%zu bytes)", what, bytes);
    objects_blame_for_shortage();
    return NULL;
}

void *must_have(void *memory) {
    if (!memory) fatal("%s", error_detail());
    return memory;
}
