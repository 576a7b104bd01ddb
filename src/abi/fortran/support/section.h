/* An array section that is not contiguous. MPI treats it as if its elements were packed together in
 * Fortran's order; offsets and sizes here are in that packed form. */
#pragma once

#include "abi/fortran/support.h"
#include "engine/request.h"

/* Runs of contiguous bytes, in nested loops of which the first is innermost. */
struct section_shape {
    char *base;
    int64_t run, bytes;
    int loop_count;
    struct {
        int64_t count, stride;
    } loops[MOST_DIMENSIONS];
};

struct section {
    struct section *next; /* In the same call. */
    struct section_shape shape;
    struct datatype *type; /* Either this picks out its elements, or `copy` stands in for it. */
    char *copy;
    /* If the call writes the copy: what it held before. Only elements that differ are written
     * back, since those that the call does not cover are still the program's to use. */
    char *before;
    size_t element_bytes;
    /* In a call's first section, once a request owns them all: the request's own behaviour. */
    struct request_methods methods;
    const struct request_methods *inner;
    void (*destroy)(struct object *object);
    max_align_t room[];
};

/* How far from `base` the byte at `offset` is. */
int64_t section_displacement(const struct section_shape *shape, int64_t offset);

/* A committed type that reaches the same data from `base` as `count` elements of `type` would in
 * the packed form, within which they must lie. */
int section_datatype(const struct section_shape *shape, int64_t count, struct datatype *type,
                     struct datatype **made);

void sections_finish(struct section *first, struct request *request);
