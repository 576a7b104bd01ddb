/* Joining two groups in an intercommunicator, and merging one. */
#include "base/error.h"
#include "base/memory.h"
#include "coll/coll.h"
#include "datatype/op.h"
#include "p2p/p2p.h"
#include "world/create.h"
#include "world/dynamic/foreign.h"

#include <stdlib.h>

/* What a leader tells the other, and then its own group. */
struct group_header {
    uint64_t id;
    int size;
    int error; /* So that a leader's fault does not leave its group waiting. */
};

static int check_leader(const char *name, int leader, int size) {
    if (leader >= 0 && leader < size) return SL_SUCCESS;
    return FAIL(SL_ERR_RANK, "%s is %d; it must be from 0 to %d", name, leader, size - 1);
}

static int check_disjoint(const struct group *local, struct group *remote, int class) {
    int shared = group_count_shared(local, remote);
    if (!shared) return SL_SUCCESS;
    return FAIL(class, "the two groups have %d members in common; they must have none", shared);
}

static int swap(struct context *context, int other, int tag, const void *mine, size_t my_bytes,
                void *theirs, size_t their_bytes) {
    struct buffer data = buffer_of_bytes(mine, my_bytes),
                  room = buffer_of_bytes(theirs, their_bytes);
    return p2p_sendrecv(&data, other, tag, &room, other, tag, context, NULL);
}

static struct context leaders_context(const struct comm *bridge) {
    struct context context = bridge->collective;
    context.id = bridge->user.id + CONTEXT_LEADERS;
    context.revoked = bridge->user.revoked; /* The bridge's dead do not matter to the leaders. */
    return context;
}

/* The leaders' part. The caller frees `*members`. */
static int exchange_groups(const struct group *group, struct comm *bridge, int other, int tag,
                           struct group_header *theirs, process_id **members) {
    if (tag < 0) return FAIL(SL_ERR_TAG, "tag is %d; it must not be negative", tag);
    int error = check_leader("remote_leader", other, bridge->addressable);
    if (error) return error;
    if (!comm_is_inter(bridge) && other == bridge->rank)
        return FAIL(SL_ERR_RANK, "remote_leader is %d, which is the local leader itself", other);

    struct context context = leaders_context(bridge);
    struct group_header mine = {.id = comm_mint_id(), .size = group->roster.size};
    error = swap(&context, other, tag, &mine, sizeof mine, theirs, sizeof *theirs);
    if (error) return error;
    if (mine.id < theirs->id) theirs->id = mine.id;

    *members =
        allocate((size_t)theirs->size + (size_t)mine.size, sizeof **members, "group members");
    if (!*members) return SL_ERR_NO_MEM;
    process_id *ours = *members + theirs->size;
    for (int rank = 0; rank < mine.size; rank++) ours[rank] = roster_process(&group->roster, rank);
    return swap(&context, other, tag, ours, (size_t)mine.size * sizeof *ours, *members,
                (size_t)theirs->size * sizeof *ours);
}

/* Passes on what the leader learnt, to its group. */
static int bcast_remote_group(struct comm *local, int leader, struct group_header *theirs,
                              process_id **members) {
    int error = coll_bcast_bytes(theirs, sizeof *theirs, leader, local, COLL_NOW);
    if (error) return error;
    if (local->rank != leader) {
        if (theirs->error) return FAIL(theirs->error, "the call failed at local leader %d", leader);
        *members = allocate((size_t)theirs->size, sizeof **members, "group members");
        if (!*members) return SL_ERR_NO_MEM;
    }
    if (theirs->error) return theirs->error;
    return coll_bcast_bytes(*members, (size_t)theirs->size * sizeof **members, leader, local,
                            COLL_NOW);
}

int intercomm_create(struct comm *local, int local_leader, struct comm *bridge, int remote_leader,
                     int tag, struct comm **inter) {
    int error = check_leader("local_leader", local_leader, local->size);
    if (error) return error;
    struct group_header theirs = {0};
    process_id *members = NULL;
    struct group *remote = NULL;
    struct comm *made = NULL;
    if (local->rank == local_leader)
        theirs.error = exchange_groups(local->group, bridge, remote_leader, tag, &theirs, &members);
    int spreading = bcast_remote_group(local, local_leader, &theirs, &members);
    /* The other leader may go on, and must not wait for this one. */
    error = local->rank == local_leader ? theirs.error : spreading;
    if (!error) error = group_of_processes(members, theirs.size, local->group->session, &remote);
    if (!error) error = check_disjoint(local->group, remote, SL_ERR_COMM);
    if (!error) error = comm_new(local->group, remote, local->errhandler, theirs.id, &made);
    if (remote) group_free(remote);
    free(members);
    if (error) return error;
    struct context leaders = local->rank == local_leader ? leaders_context(bridge) : made->user;
    error = foreign_introduce(made, local, local_leader, &leaders, remote_leader, tag);
    return comm_hand_over(made, error ? error : spreading, inter);
}

/* Everyone knows both groups, so the leaders have nothing to do. */
int intercomm_create_from_groups(struct group *local, int local_leader, struct group *remote,
                                 int remote_leader, const char *tag, const struct info *info,
                                 struct errhandler *handler, struct comm **inter) {
    *inter = NULL;
    if (!local->roster.size || !remote->roster.size) return SL_SUCCESS;
    if (local->rank == SL_UNDEFINED)
        return FAIL(SL_ERR_GROUP, "this process is not in local_group");
    uint64_t seed, id;
    int error = errhandler_check(handler, OBJECT_COMM);
    if (!error) error = seed_of_string_tag(tag, &seed);
    if (!error) error = check_leader("local_leader", local_leader, local->roster.size);
    if (!error) error = check_leader("remote_leader", remote_leader, remote->roster.size);
    if (!error) error = check_disjoint(local, remote, SL_ERR_GROUP);
    if (error) return error;

    bool first = roster_process(&local->roster, 0) < roster_process(&remote->roster, 0);
    struct group *both;
    error = group_union(first ? local : remote, first ? remote : local, &both);
    if (error) return error;
    struct comm *made = NULL;
    error = group_agree_on_id(both, seed, &id);
    group_free(both);
    if (!error) error = comm_new(local, remote, handler, id, &made);
    if (!error) error = comm_set_info(made, info);
    return comm_hand_over(made, error, inter);
}

int intercomm_merge(struct comm *inter, int high, struct comm **merged) {
    uint64_t id;
    uint8_t ours = high != 0, theirs;
    int error = comm_agree_on_id(inter, &id);
    if (!error)
        error = coll_allreduce(&ours, &theirs, 1, DATATYPE(UINT8_T), OP(MAX), inter, COLL_NOW);
    if (error) return error;
    bool first = ours == theirs ? comm_is_first_group(inter) : theirs;
    struct group *both;
    error = group_union(first ? inter->group : inter->remote, first ? inter->remote : inter->group,
                        &both);
    if (error) return error;
    error = comm_new(both, NULL, inter->errhandler, id, merged);
    group_free(both);
    return error;
}
