/* The handles and sentinels of Open MPI's mpif.h and modules. */
#pragma once

#include "abi/fortran/common_blocks.h"

#define TO_C(kind, handle) PMPI_##kind##_f2c(handle)
#define TO_FORTRAN(kind, handle) PMPI_##kind##_c2f(handle)

#define KEY_IN(key) (key)
