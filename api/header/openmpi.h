/* The marks, types and special addresses of Open MPI's interface. */
#define OPEN_MPI 1
#ifndef OMPI_MAJOR_VERSION /* Some libraries' headers demand the one that they were built with. */
#define OMPI_MAJOR_VERSION 4
#endif
#define OMPI_MINOR_VERSION 1
#define OMPI_RELEASE_VERSION 8

typedef struct ompi_status_public_t {
    int MPI_SOURCE;
    int MPI_TAG;
    int MPI_ERROR;
    int cancelled;
    uint64_t bytes;
} MPI_Status;

typedef int MPI_Fint;
typedef struct {
    MPI_Fint words[MPI_F_STATUS_SIZE];
} MPI_F08_status;

#define MPI_IN_PLACE ((void *)1)
#define MPI_STATUS_IGNORE ((MPI_Status *)0)
#define MPI_STATUSES_IGNORE ((MPI_Status *)0)
#define MPI_UNWEIGHTED ((int *)2)
#define MPI_WEIGHTS_EMPTY ((int *)3)
#define MPI_T_PVAR_ALL_HANDLES ((MPI_T_pvar_handle)-1)

extern MPI_Fint *MPI_F_STATUS_IGNORE, *MPI_F_STATUSES_IGNORE;
extern MPI_F08_status *MPI_F08_STATUS_IGNORE, *MPI_F08_STATUSES_IGNORE;

#define MPI_Aint_add(base, displacement) ((MPI_Aint)((uintptr_t)(base) + (displacement)))
#define MPI_Aint_diff(first, second) ((MPI_Aint)((uintptr_t)(first) - (uintptr_t)(second)))

typedef void MPI_Handler_function(MPI_Comm *, int *, ...);

int OMPI_C_MPI_COMM_NULL_COPY_FN(MPI_Comm, int, void *, void *, void *, int *);
int OMPI_C_MPI_COMM_DUP_FN(MPI_Comm, int, void *, void *, void *, int *);
int OMPI_C_MPI_COMM_NULL_DELETE_FN(MPI_Comm, int, void *, void *);
#define MPI_COMM_NULL_COPY_FN OMPI_C_MPI_COMM_NULL_COPY_FN
#define MPI_COMM_DUP_FN OMPI_C_MPI_COMM_DUP_FN
#define MPI_COMM_NULL_DELETE_FN OMPI_C_MPI_COMM_NULL_DELETE_FN
