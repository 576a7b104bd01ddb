/* The datatype calls that need more than translation. */
#pragma once

#include "abi/handles.h"

int abi_type_dup(struct datatype *old, struct datatype **type);
int abi_type_free(struct datatype *type);
int abi_type_get_contents(const struct datatype *type, int64_t max_integers, int64_t max_addresses,
                          int64_t max_large_counts, int64_t max_datatypes, int *integers,
                          int64_t *addresses, int64_t *large_counts, MPI_Datatype *handles,
                          bool large);

int64_t abi_aint_add(int64_t base, int64_t displacement);
int64_t abi_aint_diff(int64_t first, int64_t second);
