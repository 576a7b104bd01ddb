/* The marks, types and special addresses of MPICH's interface. */
#define MPICH 1
#define MPICH_NAME 5
#define MPICH_HAS_C2F 1
#define MPICH_VERSION "5.0.2"
#ifndef MPICH_NUMVERSION /* Some libraries' headers demand the one that they were built with. */
#define MPICH_NUMVERSION 50002300
#endif
#define MPICH_RELEASE_TYPE_ALPHA 0
#define MPICH_RELEASE_TYPE_BETA 1
#define MPICH_RELEASE_TYPE_RC 2
#define MPICH_RELEASE_TYPE_PATCH 3
#define MPICH_CALC_VERSION(major, minor, revision, type, patch) \
    (((((major)*100 + (minor)) * 100 + (revision)) * 10 + (type)) * 100 + (patch))
#define MPI_AINT_FMT_DEC_SPEC "%ld"
#define MPI_AINT_FMT_HEX_SPEC "%lx"

typedef struct MPI_Status {
    uint32_t bytes_low;
    uint32_t bytes_high_and_cancelled;
    int MPI_SOURCE;
    int MPI_TAG;
    int MPI_ERROR;
} MPI_Status;

typedef int MPI_Fint;
typedef struct {
    MPI_Fint words[MPI_F_STATUS_SIZE];
} MPI_F08_status;

#define MPI_IN_PLACE ((void *)-1)
#define MPI_BUFFER_AUTOMATIC ((void *)-2)
#define MPI_STATUS_IGNORE ((MPI_Status *)1)
#define MPI_STATUSES_IGNORE ((MPI_Status *)1)

extern int *const MPI_UNWEIGHTED, *const MPI_WEIGHTS_EMPTY;
extern struct MPI_ABI_T_pvar_handle *const MPI_T_PVAR_ALL_HANDLES;
extern MPI_Fint *MPI_F_STATUS_IGNORE, *MPI_F_STATUSES_IGNORE;
extern MPI_F08_status *MPI_F08_STATUS_IGNORE, *MPI_F08_STATUSES_IGNORE;

typedef void MPI_Handler_function(MPI_Comm *, int *, ...);

int MPIR_Dup_fn(MPI_Comm, int, void *, void *, void *, int *);
#define MPI_COMM_NULL_COPY_FN ((MPI_Comm_copy_attr_function *)0)
#define MPI_COMM_DUP_FN MPIR_Dup_fn
#define MPI_COMM_NULL_DELETE_FN ((MPI_Comm_delete_attr_function *)0)
