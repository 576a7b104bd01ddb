/* Starting and ending, and what the library says about itself. */
#pragma once

#include "abi/handles.h"

/* Follows a call that may have started MPI, and passes on its result. */
int abi_started(int error);

int abi_finalize(void);
_Noreturn int abi_abort(int code);

double abi_wtime(void);
double abi_wtick(void);

int abi_get_abi_version(int *major, int *minor);
int abi_get_info(struct info **info);
int abi_get_fortran_info(struct info **info);
int abi_get_fortran_booleans(int size, void *true_value, void *false_value, int *is_set);

/* Fortran's types are fixed, as gfortran's, when the library is built. */
int abi_refuse_fortran_change(void);

#define ZE_SUPPORTED false /* Intel's GPUs are not. */
int abi_query_gpu(int type, int *is_supported);
