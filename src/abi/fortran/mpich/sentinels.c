/* The library's own copies of MPICH's sentinels, aligned as much as any compiler asks. */
#include "abi/fortran/mpich/binding.h"

_Alignas(64) struct first_block mpipriv1_;
_Alignas(64) struct second_block mpipriv2_;
_Alignas(64) struct character_block mpiprivc_;
_Alignas(64) int mpifcmb5_, mpifcmb9_, mpifcmba_, MPIR_F08_MPI_BOTTOM, MPIR_F08_MPI_IN_PLACE,
    MPIR_F08_MPI_STATUS_IGNORE_OBJ[MPI_F_STATUS_SIZE],
    MPIR_F08_MPI_STATUSES_IGNORE_OBJ[MPI_F_STATUS_SIZE];
int f08_errcodes_ignore, f08_unweighted, f08_weights_empty, f08_buffer_automatic;
char f08_argvs_null, f08_argv_null;
