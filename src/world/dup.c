/* Duplicating a communicator, and agreeing on the id of any new one.
 *
 * Rank 0 mints the id and broadcasts it. In an intercommunicator the first group's rank 0 does,
 * with one broadcast to each group. */
#include "coll/coll.h"
#include "comm/attribute.h"
#include "comm/topology.h"
#include "world/create.h"

/* The broadcast to the minter's own group, and the one across. */
enum { BROADCASTS = 2 };

static int broadcast_id(struct comm *comm, uint64_t *id, enum coll_kind kind,
                        struct request *requests[BROADCASTS]) {
    struct coll_form within = {kind, &requests[0]}, across = {kind, &requests[1]};
    *id = comm_mint_id();
    if (!comm_is_inter(comm)) return coll_bcast_bytes(id, sizeof *id, 0, comm, within);
    if (!comm_is_first_group(comm)) return coll_bcast_bytes(id, sizeof *id, 0, comm, across);
    int error = coll_bcast_bytes(id, sizeof *id, 0, comm->local, within);
    int root = comm->rank == 0 ? SL_ROOT : SL_PROC_NULL;
    return error ? error : coll_bcast_bytes(id, sizeof *id, root, comm, across);
}

int comm_agree_on_id(struct comm *comm, uint64_t *id) {
    struct request *unused[BROADCASTS];
    return broadcast_id(comm, id, COLL_BLOCKING, unused);
}

int comm_hand_over(struct comm *made, int error, struct comm **comm) {
    *comm = error ? NULL : made;
    if (error && made) comm_free(made);
    return error;
}

int comm_dup_private(struct comm *comm, struct comm **copy) {
    uint64_t id;
    int error = comm_agree_on_id(comm, &id);
    return error ? error : comm_new(comm->group, comm->remote, comm->errhandler, id, copy);
}

static int inherit(struct comm *comm, const struct info *info, struct comm *copy) {
    copy->topology = comm->topology;
    if (copy->topology) copy->topology->references++;
    int error = comm_set_info(copy, info);
    return error ? error : attribute_copy_all(&comm->object, &copy->object);
}

int comm_dup_with_info(struct comm *comm, const struct info *info, struct comm **copy) {
    struct comm *made = NULL;
    int error = comm_dup_private(comm, &made);
    if (!error) error = inherit(comm, info, made);
    return comm_hand_over(made, error, copy);
}

struct duplication {
    struct request request;
    struct comm *copy; /* Holds a reference until the id has come. */
    uint64_t id;
    int unfinished;
};

static void finish_part(struct duplication *duplication) {
    if (--duplication->unfinished) return;
    lock_widen();
    comm_set_id(duplication->copy, duplication->id);
    object_release(&duplication->copy->object);
    request_complete(&duplication->request);
}

static void broadcast_completed(struct request *broadcast) {
    struct duplication *duplication = broadcast->listener;
    if (broadcast->status.error) duplication->request.status.error = broadcast->status.error;
    request_retire(broadcast);
    finish_part(duplication);
}

static int start_duplication(struct comm *comm, struct comm *copy, struct request **request) {
    struct duplication *duplication = request_new(sizeof *duplication, NULL, &comm->object);
    if (!duplication) return SL_ERR_NO_MEM;
    duplication->copy = copy;
    object_retain(&copy->object);
    duplication->unfinished = 1;
    struct request *broadcasts[BROADCASTS] = {NULL, NULL};
    duplication->request.status.error =
        broadcast_id(comm, &duplication->id, COLL_NONBLOCKING, broadcasts);
    for (int i = 0; i < BROADCASTS; i++) {
        if (!broadcasts[i]) continue;
        duplication->unfinished++;
        broadcasts[i]->listener = duplication;
        if (!request_listen(broadcasts[i], broadcast_completed, duplication))
            broadcast_completed(broadcasts[i]);
    }
    *request = &duplication->request;
    finish_part(duplication);
    return SL_SUCCESS;
}

int comm_idup_with_info(struct comm *comm, const struct info *info, struct comm **copy,
                        struct request **request) {
    struct comm *made = NULL;
    int error = comm_new(comm->group, comm->remote, comm->errhandler, 0, &made);
    if (!error) error = start_duplication(comm, made, request);
    /* After the start, so that a callback's failure here does not leave the others waiting. */
    if (!error && (error = inherit(comm, info, made))) request_free(*request);
    return comm_hand_over(made, error, copy);
}
