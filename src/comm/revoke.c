#include "comm/revoke.h"

#include "base/deferred.h"
#include "base/list.h"
#include "base/memory.h"
#include "engine/engine.h"
#include "p2p/retired.h"
#include "p2p/revoked.h"

#include <stdlib.h>

/* Of a communicator that this process has not made yet. */
struct revocation {
    struct list all;
    uint64_t id;
};

static struct list unclaimed = LIST_INIT(unclaimed);

static void revoke_here(struct comm *comm) {
    comm->user.revoked = comm->collective.revoked = true;
    comm->open_ranks = 0;
    object_retain(&comm->object);
    p2p_abandon(&comm->user);
    comm_retire_contexts(comm);
    if (comm->local) revoke_here(comm->local);
    object_release(&comm->object);
}

static void tell_members(const struct group *group, uint64_t id) {
    for (int rank = 0; group && rank < group->roster.size; rank++)
        if (rank != group->rank)
            peer_signal(roster_peer(&group->roster, rank), PACKET_REVOKE, &id, sizeof id);
}

int comm_revoke(struct comm *comm) {
    if (comm->user.revoked) return SL_SUCCESS;
    tell_members(comm->group, comm->user.id);
    tell_members(comm->remote, comm->user.id);
    revoke_here(comm);
    return SL_SUCCESS;
}

int comm_is_revoked(const struct comm *comm, int *revoked) {
    if (!comm->user.revoked) engine_poll(NULL);
    *revoked = comm->user.revoked;
    return SL_SUCCESS;
}

static void apply(void *argument) {
    struct revocation *revocation = argument;
    struct comm *comm = comm_with_id(revocation->id);
    if (comm) revoke_here(comm);
    if (comm || context_is_retired(revocation->id))
        free(revocation);
    else
        list_append(&unclaimed, &revocation->all);
}

static void revocation_arrived(struct peer *from, const void *header) {
    (void)from;
    struct revocation *revocation = must_allocate(1, sizeof *revocation, "revocations");
    memcpy(&revocation->id, header, sizeof revocation->id);
    defer(apply, revocation);
}

void revocations_apply(struct comm *comm) {
    LIST_FOR_EACH_ITEM (struct revocation, revocation, &unclaimed, all) {
        if (revocation->id != comm->user.id) continue;
        list_remove(&revocation->all);
        free(revocation);
        revoke_here(comm);
    }
}

void revocations_open(void) {
    peer_on_signal(PACKET_REVOKE, revocation_arrived);
}

void revocations_close(void) {
    LIST_DRAIN (struct revocation, revocation, &unclaimed, all) free(revocation);
}
