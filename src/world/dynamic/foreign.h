/* Foreign peers are the processes of other jobs that this one knows. */
#pragma once

#include "comm/comm.h"
#include "transport/foreign.h"

/* Whether any member is a foreign peer. The group may be NULL. */
bool group_has_foreign(const struct group *group);

static inline bool comm_has_foreign(const struct comm *comm) {
    return group_has_foreign(comm->group) || group_has_foreign(comm->remote);
}

/* Opens the transport if need be. */
int foreign_expect(void);

/* Collective over both groups of a new intercommunicator, before its first use: tells each member
 * how to reach the other group. The leaders talk through `bridge`. */
int foreign_introduce(struct comm *inter, struct comm *local, int leader, struct context *bridge,
                      int other, int tag);

/* Works out which foreign peers matter. One in no communicator that is still connected may die
 * without harm to this job. One in no group either is forgotten once it has ended. True if
 * any is left in a group. */
bool foreign_review(void);

/* Ends the job if it waits for a member that has been lost. The group may be NULL. */
void foreign_require_awaited(const struct group *group);
