#include "abi/status.h"

#include "datatype/query.h"

_Static_assert(sizeof(MPI_Status) == MPI_F_STATUS_SIZE * sizeof(int), "one layout serves both");
_Static_assert(offsetof(MPI_Status, MPI_SOURCE) == MPI_F_SOURCE * sizeof(int), "likewise");

/* What C sees of Fortran's MPI_STATUS_IGNORE and MPI_STATUSES_IGNORE, until a Fortran library
 * loads. */
static MPI_Fint ignored[2][MPI_F_STATUS_SIZE];
MPI_Fint *MPI_F_STATUS_IGNORE = ignored[0], *MPI_F_STATUSES_IGNORE = ignored[1];
MPI_F08_status *MPI_F08_STATUS_IGNORE = (void *)ignored[0],
               *MPI_F08_STATUSES_IGNORE = (void *)ignored[1];

int abi_status_set_cancelled(MPI_Status *status, int cancelled) {
    status_set_hidden(status, status_bytes(status), cancelled);
    return SL_SUCCESS;
}

int abi_status_set_elements(MPI_Status *status, const struct datatype *type, int64_t count) {
    size_t bytes;
    int error = datatype_bytes_of_elements(type, count, &bytes);
    if (!error) status_set_hidden(status, bytes, status_cancelled(status));
    return error;
}

int abi_status_copy(const void *from, void *to) {
    memmove(to, from, sizeof(MPI_Status));
    return SL_SUCCESS;
}
