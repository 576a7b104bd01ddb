#include "world/recovery.h"

#include "coll/coll.h"
#include "datatype/op.h"
#include "world/create.h"

static int open_recovery_comm(struct comm *comm) {
    if (comm->recovery) return SL_SUCCESS;
    uint64_t id = comm_derive_id(comm->user.id, "recovery", sizeof "recovery");
    return comm_new(comm->group, comm->remote, &errors_return, id, &comm->recovery);
}

int comm_shrink(struct comm *comm, struct comm **shrunk) {
    uint64_t id;
    int error = open_recovery_comm(comm);
    if (!error) error = comm_agree_on_id(comm->recovery, &id);
    return error ? error : comm_new(comm->group, comm->remote, comm->errhandler, id, shrunk);
}

struct agreement {
    struct request request;
    int own_flag; /* An intercommunicator cannot reduce in place. */
};

static void reduction_completed(struct request *reduction) {
    struct agreement *agreement = reduction->listener;
    agreement->request.status.error = reduction->status.error;
    request_retire(reduction);
    request_complete(&agreement->request);
}

int comm_iagree(struct comm *comm, int *flag, struct request **request) {
    int error = open_recovery_comm(comm);
    if (error) return error;
    struct agreement *agreement = request_new(sizeof *agreement, NULL, &comm->object);
    if (!agreement) return SL_ERR_NO_MEM;
    agreement->own_flag = *flag;
    struct request *reduction;
    error = coll_allreduce(&agreement->own_flag, flag, 1, DATATYPE(INT), OP(BAND), comm->recovery,
                           (struct coll_form){COLL_NONBLOCKING, &reduction});
    if (error) {
        object_release(&agreement->request.object);
        return error;
    }
    *request = &agreement->request;
    reduction->listener = agreement;
    if (!request_listen(reduction, reduction_completed, agreement)) reduction_completed(reduction);
    return SL_SUCCESS;
}

int comm_agree(struct comm *comm, int *flag) {
    int own_flag = *flag, error = open_recovery_comm(comm);
    if (error) return error;
    return coll_allreduce(&own_flag, flag, 1, DATATYPE(INT), OP(BAND), comm->recovery, COLL_NOW);
}
