/* The handles and sentinels of MPICH's mpif.h and modules. Its mpi_f08 has sentinels of its own. */
#pragma once

#include "abi/fortran/same_handles.h"

/* A predefined attribute's key is one more than in C. No other key is as large. */
#define KEY_IN(key) ((key) > MPI_TAG_UB ? (key)-1 : (key))

extern struct first_block { int bottom, in_place, status_ignore[MPI_F_STATUS_SIZE]; } mpipriv1_;
extern struct second_block { int statuses_ignore[MPI_F_STATUS_SIZE], errcodes_ignore; } mpipriv2_;
extern struct character_block { char argvs_null, argv_null; } mpiprivc_;
extern int mpifcmb5_, mpifcmb9_, mpifcmba_;

#define F_BOTTOM (&mpipriv1_.bottom)
#define F_IN_PLACE (&mpipriv1_.in_place)
#define F_STATUS_IGNORE mpipriv1_.status_ignore
#define F_STATUSES_IGNORE mpipriv2_.statuses_ignore
#define F_ERRCODES_IGNORE (&mpipriv2_.errcodes_ignore)
#define F_ARGVS_NULL (&mpiprivc_.argvs_null)
#define F_ARGV_NULL (&mpiprivc_.argv_null)
#define F_UNWEIGHTED (&mpifcmb5_)
#define F_WEIGHTS_EMPTY (&mpifcmb9_)
#define F_BUFFER_AUTOMATIC (&mpifcmba_)

#define IN_MODULE(name) __asm__("__mpi_f08_link_constants_MOD_mpi_" #name)
extern int MPIR_F08_MPI_BOTTOM, MPIR_F08_MPI_IN_PLACE;
extern int MPIR_F08_MPI_STATUS_IGNORE_OBJ[MPI_F_STATUS_SIZE];
extern int MPIR_F08_MPI_STATUSES_IGNORE_OBJ[MPI_F_STATUS_SIZE];
extern int f08_errcodes_ignore IN_MODULE(errcodes_ignore);
extern int f08_unweighted IN_MODULE(unweighted);
extern int f08_weights_empty IN_MODULE(weights_empty);
extern int f08_buffer_automatic IN_MODULE(buffer_automatic);
extern char f08_argvs_null IN_MODULE(argvs_null);
extern char f08_argv_null IN_MODULE(argv_null);

#define F08_BOTTOM (&MPIR_F08_MPI_BOTTOM)
#define F08_IN_PLACE (&MPIR_F08_MPI_IN_PLACE)
#define F08_STATUS_IGNORE MPIR_F08_MPI_STATUS_IGNORE_OBJ
#define F08_STATUSES_IGNORE MPIR_F08_MPI_STATUSES_IGNORE_OBJ
#define F08_ERRCODES_IGNORE (&f08_errcodes_ignore)
#define F08_ARGVS_NULL (&f08_argvs_null)
#define F08_ARGV_NULL (&f08_argv_null)
#define F08_UNWEIGHTED (&f08_unweighted)
#define F08_WEIGHTS_EMPTY (&f08_weights_empty)
#define F08_BUFFER_AUTOMATIC (&f08_buffer_automatic)

#define IS(sentinel, address) ((address) == F_##sentinel || (address) == F08_##sentinel)
