/* For an interface whose handles have the same 32 bits in C and in Fortran. */
#pragma once

#include <mpi.h>

typedef MPI_Datatype MPI_Type;

#define TO_C(kind, handle) ((MPI_##kind)(uintptr_t)(uint32_t)(handle))
#define TO_FORTRAN(kind, handle) ((int)(uintptr_t)(handle))
