/* Ends the tie between processes, and this process's part in all such ties. */
#include "coll/coll.h"
#include "engine/request.h"
#include "engine/wait.h"
#include "world/dynamic/dynamic.h"
#include "world/dynamic/foreign.h"
#include "world/dynamic/port.h"
#include "world/dynamic/spawn.h"

static bool is_owned_by(const struct request *request, const void *comm) {
    return request->owner == comm;
}

/* From here on, losing a foreign peer ends this job only if the peer has not done its part. */
int comm_part_from_foreign(struct comm *comm) {
    if (!comm_has_foreign(comm)) return SL_SUCCESS;
    struct request *barrier;
    comm->disconnected = true;
    if (comm->local) comm->local->disconnected = true;
    foreign_review();
    int error = coll_barrier(comm, (struct coll_form){COLL_NONBLOCKING, &barrier});
    if (error) return error;
    struct wait wait = wait_begin(NULL);
    while (request_pending(barrier)) {
        foreign_require_awaited(comm->group);
        foreign_require_awaited(comm->remote);
        wait_step(&wait);
    }
    wait_end(&wait);
    return request_finish(barrier, NULL);
}

int comm_disconnect(struct comm *comm) {
    if (object_is_predefined(&comm->object)) return comm_free(comm);
    if (comm->object.references > 1) requests_await(is_owned_by, comm);
    int error = coll_barrier(comm, COLL_NOW);
    bool had_foreign = comm_has_foreign(comm);
    if (!error) error = comm_part_from_foreign(comm);
    if (error == SL_ERR_PROC_FAILED) error = SL_SUCCESS; /* The tie has ended all the same. */
    if (!error) error = comm_free(comm);
    if (!error && had_foreign && !foreign_review()) contact_revoke(MEMBERS_KEY);
    return error;
}

void dynamic_close(void) {
    names_close();
    ports_close();
    spawn_close();
}
