/* Making and freeing datatypes. `large` says that the call was the large-count form, which changes
 * how type_get_contents reports the arguments. Every constructor checks its block lengths
 * and sizes, and fails with SL_ERR_VALUE_TOO_LARGE if a size or bound does not fit in 64 bits. */
#pragma once

#include "base/constants.h"
#include "datatype/datatype.h"

int type_contiguous(int64_t count, struct datatype *old, struct datatype **type, bool large);
/* For SL_COMBINER_VECTOR and SL_COMBINER_HVECTOR. */
int type_create_vector(int combiner, int64_t count, int64_t length, int64_t stride,
                       struct datatype *old, struct datatype **type, bool large);
/* For a struct and the four indexed types. The combiner says whether `lengths` and `members` have
 * one entry, or one for each block. */
int type_create_list(int combiner, int64_t count, const int64_t *lengths,
                     const int64_t *displacements, struct datatype *const *members,
                     struct datatype **type, bool large);
int type_create_subarray(int dimensions, const int64_t *sizes, const int64_t *subsizes,
                         const int64_t *starts, int order, struct datatype *old,
                         struct datatype **type, bool large);
/* `distributions` are the standard ABI's values. `arguments` are untranslated, and
 * `default_argument` is the caller's MPI_DISTRIBUTE_DFLT_DARG: the standard ABI's is a real block
 * size in the others. */
int type_create_darray(int size, int rank, int dimensions, const int64_t *sizes,
                       const int *distributions, const int *arguments, const int *processes,
                       int order, struct datatype *old, struct datatype **type, bool large,
                       int default_argument);
int type_create_resized(struct datatype *old, int64_t lb, int64_t extent, struct datatype **type,
                        bool large);

/* The caller copies the attributes. */
int type_dup(struct datatype *old, struct datatype **type);

/* The same arguments give the same permanent type. Either of `precision` and `range` may be
 * SL_UNDEFINED. */
int type_create_f90_float(int combiner, int precision, int range, struct datatype **type);
int type_create_f90_integer(int range, struct datatype **type);

int type_match_size(int type_class, int size, struct datatype **type);

/* Gives NULL if no predefined pair has these members. */
int type_get_value_index(struct datatype *value, struct datatype *index, struct datatype **pair);

int type_commit(struct datatype *type);

/* Drops the handle's reference; refuses a permanent type. The caller first deletes the attributes
 * of any other. */
int type_free(struct datatype *type);
