/* What MPICH's header refers to besides the calls. */
#include "abi/attributes.h"

static int unweighted, weights_empty, all_handles;

int *const MPI_UNWEIGHTED = &unweighted;
int *const MPI_WEIGHTS_EMPTY = &weights_empty;
struct MPI_ABI_T_pvar_handle *const MPI_T_PVAR_ALL_HANDLES = (MPI_T_pvar_handle)&all_handles;

#define ENTRY(handle, index) [DATATYPE_KEY(handle)] = {handle, index},
const struct datatype_entry datatype_entries[256] = {PREDEFINED_DATATYPES(ENTRY)};

int MPIR_Dup_fn(MPI_Comm comm, int keyval, void *state, void *value, void *copy, int *keep) {
    (void)comm, (void)keyval, (void)state;
    return attribute_keep(value, copy, keep);
}
