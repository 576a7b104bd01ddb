/* Sentinels that each have a common block, as in our mpif.h and Open MPI's. The program defines the
 * blocks too, and the loader makes its copies the only ones. */
#pragma once

#include <mpi.h>

extern int mpi_fortran_bottom_, mpi_fortran_in_place_, mpi_fortran_buffer_automatic_,
    mpi_fortran_errcodes_ignore_, mpi_fortran_unweighted_, mpi_fortran_weights_empty_,
    mpi_fortran_status_ignore_[MPI_F_STATUS_SIZE], mpi_fortran_statuses_ignore_[MPI_F_STATUS_SIZE];
extern char mpi_fortran_argv_null_, mpi_fortran_argvs_null_;

#define F_BOTTOM (&mpi_fortran_bottom_)
#define F_IN_PLACE (&mpi_fortran_in_place_)
#define F_BUFFER_AUTOMATIC (&mpi_fortran_buffer_automatic_)
#define F_ERRCODES_IGNORE (&mpi_fortran_errcodes_ignore_)
#define F_UNWEIGHTED (&mpi_fortran_unweighted_)
#define F_WEIGHTS_EMPTY (&mpi_fortran_weights_empty_)
#define F_STATUS_IGNORE mpi_fortran_status_ignore_
#define F_STATUSES_IGNORE mpi_fortran_statuses_ignore_
#define F_ARGV_NULL (&mpi_fortran_argv_null_)
#define F_ARGVS_NULL (&mpi_fortran_argvs_null_)

/* mpi_f08 uses the same blocks. */
#define F08_BUFFER_AUTOMATIC F_BUFFER_AUTOMATIC
#define F08_STATUS_IGNORE F_STATUS_IGNORE
#define F08_STATUSES_IGNORE F_STATUSES_IGNORE

#define IS(sentinel, address) ((address) == F_##sentinel)
