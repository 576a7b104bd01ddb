/* The library's own copies of the common blocks, aligned as much as any compiler asks. */
#include "abi/fortran/common_blocks.h"

_Alignas(64) int mpi_fortran_bottom_, mpi_fortran_in_place_, mpi_fortran_buffer_automatic_,
    mpi_fortran_errcodes_ignore_, mpi_fortran_unweighted_, mpi_fortran_weights_empty_,
    mpi_fortran_status_ignore_[MPI_F_STATUS_SIZE], mpi_fortran_statuses_ignore_[MPI_F_STATUS_SIZE];
_Alignas(64) char mpi_fortran_argv_null_, mpi_fortran_argvs_null_;
