/* What a program may ask about a datatype. A front end whose result is an int gives MPI_UNDEFINED
 * for a size or count that does not fit. */
#pragma once

#include "datatype/datatype.h"

/* For the int forms of these two, pass NULL for `large_counts` in the first and -1 for
 * `max_large_counts` in the second: they then refuse a type from a large-count constructor. */
int type_get_envelope(const struct datatype *type, int64_t *integers, int64_t *addresses,
                      int64_t *large_counts, int64_t *datatypes, int *combiner);

/* Orders and distributions among `integers` are the standard ABI's values, but block sizes are as
 * given. Each of `datatypes` is permanent, or a new object for the program to free. */
int type_get_contents(const struct datatype *type, int64_t max_integers, int64_t max_addresses,
                      int64_t max_large_counts, int64_t max_datatypes, int *integers,
                      int64_t *addresses, int64_t *large_counts, struct datatype **datatypes);

/* MPI_Get_count and MPI_Get_elements for a status of `bytes`. SL_UNDEFINED for a fraction. */
int64_t datatype_count_in(const struct datatype *type, size_t bytes);
int64_t datatype_elements_in(const struct datatype *type, size_t bytes);

/* The bytes that MPI_Status_set_elements stores. */
int datatype_bytes_of_elements(const struct datatype *type, int64_t elements, size_t *bytes);
