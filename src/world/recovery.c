#include "world/recovery.h"

#include "base/error.h"
#include "base/memory.h"
#include "boot/boot.h"
#include "comm/attribute.h"
#include "comm/failure.h"
#include "comm/revoke.h"
#include "engine/deaths.h"
#include "engine/events.h"
#include "world/agreement.h"

#include <stdlib.h>

struct recovery {
    struct request request;
    int *flag;
    struct comm *shrunk; /* Holds a reference. */
};

static void report(struct request *request) {
    if (request->status.error == SL_ERR_PROC_FAILED)
        error_record("a member has died, and not all had acknowledged that with "
                     "MPIX_Comm_ack_failed; the flag is agreed nevertheless");
}

static const struct request_methods methods = {.report = report};

static void flag_agreed(struct request *request, const struct ballot *decision) {
    const struct comm *comm = (struct comm *)request->owner;
    *((struct recovery *)request)->flag = decision->flags[comm->remote && !ballot_side(comm)];
    for (int member = 0; member < comm->size + (comm->remote ? comm->addressable : 0); member++)
        if (ballot_marks(decision, member) == (MARK_DEAD | MARK_UNACKNOWLEDGED))
            request->status.error = SL_ERR_PROC_FAILED;
    request_complete(request);
}

int comm_iagree(struct comm *comm, int *flag, struct request **request) {
    struct recovery *recovery = request_new(sizeof *recovery, &methods, &comm->object);
    if (!recovery) return SL_ERR_NO_MEM;
    recovery->flag = flag;
    agreement_start(*request = &recovery->request, *flag, UINT64_MAX, flag_agreed);
    return SL_SUCCESS;
}

int comm_agree(struct comm *comm, int *flag) {
    struct request *request;
    int error = comm_iagree(comm, flag, &request);
    return error ? error : request_finish(request, NULL);
}

/* A process that failed here alone would leave the others with a communicator that it lacks. */
static struct group *survivors_of(const struct group *group, const struct ballot *decision,
                                  int first_member) {
    process_id *members = must_allocate((size_t)group->roster.size + 1, sizeof *members, "groups");
    int count = 0;
    for (int rank = 0; rank < group->roster.size; rank++)
        if (!(ballot_marks(decision, first_member + rank) & MARK_DEAD))
            members[count++] = roster_process(&group->roster, rank);
    struct group *survivors = NULL;
    group_of_processes(members, count, group->session, &survivors);
    free(members);
    return must_have(survivors);
}

static void survivors_agreed(struct request *request, const struct ballot *decision) {
    const struct comm *comm = (struct comm *)request->owner;
    struct comm *shrunk = ((struct recovery *)request)->shrunk;
    int side = ballot_side(comm);
    struct group *group = survivors_of(comm->group, decision, side * comm->addressable),
                 *remote =
                     comm->remote ? survivors_of(comm->remote, decision, !side * comm->size) : NULL;
    comm_set_groups(shrunk, group, remote);
    comm_set_id(shrunk, decision->id);
    group_free(group);
    if (remote) group_free(remote);
    object_release(&shrunk->object);
    request_complete(request);
}

int comm_ishrink(struct comm *comm, struct comm **shrunk, struct request **request) {
    struct comm *made = NULL;
    int error = comm_new_blank(comm->group, comm->remote, comm->errhandler, &made);
    struct recovery *recovery =
        error ? NULL : request_new(sizeof *recovery, &methods, &comm->object);
    if (!recovery) {
        if (made) comm_free(made);
        return SL_ERR_NO_MEM;
    }
    *shrunk = recovery->shrunk = made;
    object_retain(&made->object);
    agreement_start(*request = &recovery->request, ~0, comm_mint_id(), survivors_agreed);
    return SL_SUCCESS;
}

int comm_shrink(struct comm *comm, struct comm **shrunk) {
    struct request *request;
    int error = comm_ishrink(comm, shrunk, &request);
    return error ? error : request_finish(request, NULL);
}

static void hear_of_death(struct comm *comm) {
    comm_count_deaths(comm);
    comm_outlive_revoker(comm);
    if (comm->failures.doomed) comm_wake_collectives(comm);
    if (comm->failures.tell) comm->failures.tell(comm->failures.dependant);
}

static void process_died(void) {
    comms_visit(hear_of_death);
    agreements_hear_of_death();
}

static void grace_ended(void) {
    comms_visit(comm_count_deaths);
}

static bool has_unacknowledged(const struct object *owner) {
    const struct comm *comm = (const struct comm *)owner;
    return owner->kind == OBJECT_COMM && comm->failures.dead > comm->failures.acknowledged;
}

void recovery_open(void) {
    revocations_open();
    agreements_open();
    events.process_died = process_died;
    events.grace_ended = grace_ended;
    events.has_unacknowledged = has_unacknowledged;
    predefined_attributes.survives = job.survives;
    if (job.survives) deaths_open();
}

void recovery_close(void) {
    revocations_close();
    agreements_close();
    deaths_close();
}
