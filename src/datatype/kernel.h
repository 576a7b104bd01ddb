/* The loops behind the predefined operations. */
#pragma once

#include "datatype/op.h"

/* For an operation that suits the predefined type's family. NULL if the compiler has no arithmetic
 * for the type. MPI_REPLACE and MPI_NO_OP need no type. */
op_kernel *kernel_find(enum op_code code, const struct datatype *basic);
