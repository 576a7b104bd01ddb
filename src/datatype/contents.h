/* How a derived datatype was made, and turning that and its shape into an object. */
#pragma once

#include "datatype/shape.h"

struct contents {
    size_t references;
    struct contents *next_released;
    int combiner;
    bool large;
    /* Contiguous contents that give only the signature, for data that lies otherwise. */
    bool stands_in;
    int default_argument; /* A darray's MPI_DISTRIBUTE_DFLT_DARG. */
    /* The numeric arguments in the constructor's order. Those in the wide range are reported as
     * large counts if `large`, else as addresses; the rest are integers. */
    int64_t *arguments;
    size_t argument_count, wide_begin, wide_end;
    struct datatype **types; /* Each holds a reference. */
    size_t type_count;
};

/* With room for `arguments` numbers, which the caller adds. NULL when out of memory. */
struct contents *contents_create(int combiner, bool large, size_t arguments,
                                 struct datatype *const *types, size_t type_count);

/* These two do nothing to NULL contents. `wide` is for addresses in an int constructor, and for
 * all that a large-count one takes as MPI_Count; wide arguments must be adjacent. */
void contents_add(struct contents *contents, const int64_t *values, size_t count, bool wide);
void contents_add_ints(struct contents *contents, const int *values, size_t count);

/* Makes the uncommitted type, taking over the shape and the contents even when it fails. Passes on
 * the shape's error, and SL_ERR_NO_MEM for NULL contents. */
int datatype_create(struct shape shape, struct contents *contents, struct datatype **type);

/* For a type that consists of `basic` alone, and is not derived. `contents` may be NULL. */
int datatype_create_of_basic(struct shape shape, struct datatype *basic, struct contents *contents,
                             struct datatype **type);

/* Copies for the program to free: a permanent type itself, and for any other a new object with no
 * name or attributes. */
int datatypes_hand_out(struct datatype *const *types, size_t count, struct datatype **copies);
