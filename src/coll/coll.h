/* Collective operations, on intracommunicators and intercommunicators.
 *
 * Each function backs the blocking, nonblocking and persistent call of its name. Arrays of counts,
 * displacements and types are read only during the call, in every form. Parameters that the
 * standard calls insignificant on this rank are never looked at, so they may be NULL.
 * `root` is already checked: a rank, or on an intercommunicator also SL_ROOT or SL_PROC_NULL. */
#pragma once

#include "base/compiler.h"

struct comm;
struct datatype;
struct op;
struct request;

/* What these functions take for MPI_IN_PLACE. */
#define COLL_IN_PLACE ((void *)1)

enum coll_kind { COLL_BLOCKING, COLL_NONBLOCKING, COLL_PERSISTENT };

struct coll_form {
    enum coll_kind kind;
    struct request **request; /* Written on success, unless blocking. It may be complete. */
};

#define COLL_NOW ((struct coll_form){.kind = COLL_BLOCKING})

int coll_barrier(struct comm *comm, struct coll_form form);
int coll_bcast(void *buffer, int64_t count, struct datatype *type, int root, struct comm *comm,
               struct coll_form form);

int coll_gather(const void *send, int64_t send_count, struct datatype *send_type, void *recv,
                int64_t recv_count, struct datatype *recv_type, int root, struct comm *comm,
                struct coll_form form);
int coll_gatherv(const void *send, int64_t send_count, struct datatype *send_type, void *recv,
                 const int64_t *recv_counts, const int64_t *recv_displacements,
                 struct datatype *recv_type, int root, struct comm *comm, struct coll_form form);
int coll_scatter(const void *send, int64_t send_count, struct datatype *send_type, void *recv,
                 int64_t recv_count, struct datatype *recv_type, int root, struct comm *comm,
                 struct coll_form form);
int coll_scatterv(const void *send, const int64_t *send_counts, const int64_t *send_displacements,
                  struct datatype *send_type, void *recv, int64_t recv_count,
                  struct datatype *recv_type, int root, struct comm *comm, struct coll_form form);

int coll_allgather(const void *send, int64_t send_count, struct datatype *send_type, void *recv,
                   int64_t recv_count, struct datatype *recv_type, struct comm *comm,
                   struct coll_form form);
int coll_allgatherv(const void *send, int64_t send_count, struct datatype *send_type, void *recv,
                    const int64_t *recv_counts, const int64_t *recv_displacements,
                    struct datatype *recv_type, struct comm *comm, struct coll_form form);

int coll_alltoall(const void *send, int64_t send_count, struct datatype *send_type, void *recv,
                  int64_t recv_count, struct datatype *recv_type, struct comm *comm,
                  struct coll_form form);
int coll_alltoallv(const void *send, const int64_t *send_counts, const int64_t *send_displacements,
                   struct datatype *send_type, void *recv, const int64_t *recv_counts,
                   const int64_t *recv_displacements, struct datatype *recv_type, struct comm *comm,
                   struct coll_form form);
int coll_alltoallw(const void *send, const int64_t *send_counts, const int64_t *send_displacements,
                   struct datatype *const *send_types, void *recv, const int64_t *recv_counts,
                   const int64_t *recv_displacements, struct datatype *const *recv_types,
                   struct comm *comm, struct coll_form form);

/* These check that the operation is defined for the type. */
int coll_reduce(const void *send, void *recv, int64_t count, struct datatype *type, struct op *op,
                int root, struct comm *comm, struct coll_form form);
int coll_allreduce(const void *send, void *recv, int64_t count, struct datatype *type,
                   struct op *op, struct comm *comm, struct coll_form form);
int coll_reduce_scatter(const void *send, void *recv, const int64_t *recv_counts,
                        struct datatype *type, struct op *op, struct comm *comm,
                        struct coll_form form);
int coll_reduce_scatter_block(const void *send, void *recv, int64_t recv_count,
                              struct datatype *type, struct op *op, struct comm *comm,
                              struct coll_form form);
int coll_scan(const void *send, void *recv, int64_t count, struct datatype *type, struct op *op,
              struct comm *comm, struct coll_form form);
int coll_exscan(const void *send, void *recv, int64_t count, struct datatype *type, struct op *op,
                struct comm *comm, struct coll_form form);

/* These check that the communicator has a topology. Send arrays have one entry for each
 * destination of the topology, and receive arrays one for each source. */
int coll_neighbor_allgather(const void *send, int64_t send_count, struct datatype *send_type,
                            void *recv, int64_t recv_count, struct datatype *recv_type,
                            struct comm *comm, struct coll_form form);
int coll_neighbor_allgatherv(const void *send, int64_t send_count, struct datatype *send_type,
                             void *recv, const int64_t *recv_counts,
                             const int64_t *recv_displacements, struct datatype *recv_type,
                             struct comm *comm, struct coll_form form);
int coll_neighbor_alltoall(const void *send, int64_t send_count, struct datatype *send_type,
                           void *recv, int64_t recv_count, struct datatype *recv_type,
                           struct comm *comm, struct coll_form form);
int coll_neighbor_alltoallv(const void *send, const int64_t *send_counts,
                            const int64_t *send_displacements, struct datatype *send_type,
                            void *recv, const int64_t *recv_counts,
                            const int64_t *recv_displacements, struct datatype *recv_type,
                            struct comm *comm, struct coll_form form);
int coll_neighbor_alltoallw(const void *send, const int64_t *send_counts,
                            const int64_t *send_displacements, struct datatype *const *send_types,
                            void *recv, const int64_t *recv_counts,
                            const int64_t *recv_displacements, struct datatype *const *recv_types,
                            struct comm *comm, struct coll_form form);

/* For the library's own use, on plain bytes. `mine` may be COLL_IN_PLACE. */
int coll_bcast_bytes(void *data, size_t bytes, int root, struct comm *comm, struct coll_form form);
int coll_allgather_bytes(const void *mine, void *all, size_t bytes_each, struct comm *comm,
                         struct coll_form form);
int coll_alltoall_bytes(const void *send, void *recv, size_t bytes_each, struct comm *comm,
                        struct coll_form form);

/* Frees what collectives keep between calls. Call it once every communicator is gone. */
void coll_close(void);
