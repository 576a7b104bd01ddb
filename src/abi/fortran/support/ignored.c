/* What C sees of MPI_STATUS_IGNORE and MPI_STATUSES_IGNORE; the Fortran library fills them in. */
#include <mpi.h>

#ifdef MPI_ABI_VERSION
MPI_Fint *MPI_F_STATUS_IGNORE, *MPI_F_STATUSES_IGNORE;
MPI_F08_status *MPI_F08_STATUS_IGNORE, *MPI_F08_STATUSES_IGNORE;
#endif
