#include "comm/revoke.h"

#include "base/deferred.h"
#include "base/list.h"
#include "base/memory.h"
#include "engine/deaths.h"
#include "engine/engine.h"
#include "engine/request.h"
#include "p2p/retired.h"
#include "p2p/revoked.h"

#include <stdlib.h>

struct notice {
    uint64_t id;
    uint32_t dooms, number; /* If it is only about collectives, from this one on. */
};

/* It is kept if this process has not made the communicator yet. */
struct revocation {
    struct list all;
    struct notice notice;
    process_id from;
};

static struct list unclaimed = LIST_INIT(unclaimed);

void comm_wake_collectives(const struct comm *comm) {
    comm->user.endpoint->stirred = true;
    for (uint32_t slot = 0; slot < object_tables[OBJECT_REQUEST].used; slot++) {
        struct request *request = request_pending_at(slot);
        if (request && request->owner == &comm->object && request->methods->wake)
            request->methods->wake(request);
    }
}

void comm_break_collectives(struct comm *comm) {
    if (!comm->collective.revoked) comm->collective.revoked = SL_ERR_PROC_FAILED;
    p2p_abandon(&comm->collective);
    if (!comm->id_recurs) context_retire(&comm->collective);
    if (comm->local) comm_break_collectives(comm->local);
}

/* Only a short cut through the grace, so it matters little if a death interrupts it. */
void comm_doom_collectives(struct comm *comm, uint32_t number) {
    if (comm->id_recurs || comm_is_doomed(comm, number)) return;
    comm->failures.doomed = true;
    comm->failures.doomed_from = number;
    comm_wake_collectives(comm);
    struct notice notice = {comm->user.id, true, number};
    for (int64_t distance = 1; distance < comm->size || distance < comm->addressable;
         distance *= 2) {
        int64_t rank = comm->rank + distance;
        peer_signal(roster_peer(&comm->group->roster, (int)(rank % comm->size)), PACKET_REVOKE,
                    &notice, sizeof notice);
        if (comm->remote && comm->addressable)
            peer_signal(roster_peer(&comm->remote->roster, (int)(rank % comm->addressable)),
                        PACKET_REVOKE, &notice, sizeof notice);
    }
}

static void revoke_here(struct comm *comm) {
    comm->user.revoked = comm->collective.revoked = SL_ERR_REVOKED;
    comm->open_ranks = 0;
    object_retain(&comm->object);
    p2p_abandon(&comm->user);
    comm_retire_contexts(comm);
    if (comm->local) revoke_here(comm->local);
    object_release(&comm->object);
}

static void tell_members(struct comm *comm) {
    struct notice notice = {.id = comm->user.id};
    comm->failures.revoker = 0;
    for (int side = 0; side < 2; side++) {
        const struct group *group = side ? comm->remote : comm->group;
        for (int rank = 0; group && rank < group->roster.size; rank++)
            if (rank != group->rank)
                peer_signal(roster_peer(&group->roster, rank), PACKET_REVOKE, &notice,
                            sizeof notice);
    }
}

/* Most members call it at about the same time, and one that has heard need tell nobody. */
int comm_revoke(struct comm *comm) {
    engine_poll(NULL);
    if (comm->user.revoked) return SL_SUCCESS;
    tell_members(comm);
    revoke_here(comm);
    return SL_SUCCESS;
}

void comm_outlive_revoker(struct comm *comm) {
    if (comm->failures.revoker && process_is_dead(comm->failures.revoker)) tell_members(comm);
}

int comm_is_revoked(const struct comm *comm, int *revoked) {
    if (!comm->user.revoked) engine_poll(NULL);
    *revoked = comm->user.revoked != 0;
    return SL_SUCCESS;
}

static void obey(struct comm *comm, const struct revocation *revocation) {
    if (comm->user.revoked) return;
    comm->failures.revoker = revocation->from;
    comm_outlive_revoker(comm);
    revoke_here(comm);
}

static void apply(void *argument) {
    struct revocation *revocation = argument;
    struct notice notice = revocation->notice;
    struct comm *comm = comm_with_id(notice.id);
    if (comm && notice.dooms)
        comm_doom_collectives(comm, notice.number);
    else if (comm)
        obey(comm, revocation);
    if (comm || notice.dooms || context_is_retired(notice.id))
        free(revocation);
    else
        list_append(&unclaimed, &revocation->all);
}

static void revocation_arrived(struct peer *from, const void *header) {
    struct revocation *revocation = must_allocate(1, sizeof *revocation, "revocations");
    memcpy(&revocation->notice, header, sizeof revocation->notice);
    revocation->from = from->link.process;
    defer(apply, revocation);
}

void revocations_apply(struct comm *comm) {
    LIST_FOR_EACH_ITEM (struct revocation, revocation, &unclaimed, all) {
        if (revocation->notice.id != comm->user.id) continue;
        list_remove(&revocation->all);
        obey(comm, revocation);
        free(revocation);
    }
}

void revocations_open(void) {
    peer_on_signal(PACKET_REVOKE, revocation_arrived);
}

void revocations_close(void) {
    LIST_DRAIN (struct revocation, revocation, &unclaimed, all) free(revocation);
}
