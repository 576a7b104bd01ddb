/* The small procedures that no C call backs in every interface. */
#include "abi/fortran/glue.h"

#include <string.h>

/* Lets C code recognise the sentinels in statuses that Fortran hands it. */
__attribute__((constructor)) static void publish_sentinels(void) {
    MPI_F_STATUS_IGNORE = F_STATUS_IGNORE;
    MPI_F_STATUSES_IGNORE = F_STATUSES_IGNORE;
    MPI_F08_STATUS_IGNORE = (MPI_F08_status *)F08_STATUS_IGNORE;
    MPI_F08_STATUSES_IGNORE = (MPI_F08_status *)F08_STATUSES_IGNORE;
}

/* Also MPI_Status_f082f, since the two forms have the same bytes. */
void mpi_status_f2f08_(const void *from, void *to, int *ierror) {
    memmove(to, from, sizeof(MPI_Status));
    report(ierror, MPI_SUCCESS);
}

/* Its whole effect is that the compiler cannot see that it has none. */
void mpi_f_sync_reg_(void *buffer) {
}

MPI_Aint mpi_aint_add_(const MPI_Aint *base, const MPI_Aint *displacement) {
    return (MPI_Aint)((uintptr_t)*base + (uintptr_t)*displacement);
}

MPI_Aint mpi_aint_diff_(const MPI_Aint *first, const MPI_Aint *second) {
    return (MPI_Aint)((uintptr_t)*first - (uintptr_t)*second);
}

void mpi_grequest_start_(procedure *query, procedure *release, procedure *cancel,
                         MPI_Aint *extra_state, int *request, int *ierror) {
    report(ierror, sluice_grequest_start(query, release, cancel, extra_state, request));
}

/* The operators == and /= of the peers' modules. */
int sluice_handles_equal(const int *left, const int *right) {
    return *left == *right;
}

int sluice_handles_unequal(const int *left, const int *right) {
    return *left != *right;
}

/* The compiler picks a procedure of MPI_SIZEOF by the argument's type, and each is one of these. */
#define SIZEOF(bytes)                                                   \
    void sluice_sizeof_##bytes(const void *x, int *size, int *ierror) { \
        *size = bytes;                                                  \
        report(ierror, MPI_SUCCESS);                                    \
    }

SIZEOF(1)
SIZEOF(2)
SIZEOF(4)
SIZEOF(8)
SIZEOF(16)
SIZEOF(32)
