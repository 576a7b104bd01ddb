/* The handles and sentinels of our own mpif.h and modules. */
#pragma once

#include "abi/fortran/common_blocks.h"
#include "abi/fortran/same_handles.h"

#define KEY_IN(key) (key)
