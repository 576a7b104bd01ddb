/* The types and special addresses of MPICH's interface. */
typedef struct {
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

int MPIR_Dup_fn(MPI_Comm, int, void *, void *, void *, int *);
#define MPI_COMM_DUP_FN MPIR_Dup_fn
