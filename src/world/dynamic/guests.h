/* Guests are the processes of other jobs that this one knows. All are reached by TCP. */
#pragma once

#include "comm/comm.h"
#include "transport/tcp/card.h"

/* Whether any member is a guest. The group may be NULL. */
bool guests_in(const struct group *group);

static inline bool comm_has_guests(const struct comm *comm) {
    return guests_in(comm->group) || guests_in(comm->remote);
}

/* Opens the transport if need be. */
int guests_expect(void);

/* Collective over both groups of a new intercommunicator, before its first use: tells each member
 * how to reach the other group. The leaders talk through `bridge`. */
int guests_introduce(struct comm *inter, struct comm *local, int leader, struct context *bridge,
                     int other, int tag);

/* Works out which guests matter. One in no communicator that is still connected may die without
 * harm to this job. One in no group either is forgotten once it has ended. */
void guests_review(void);

/* After a disconnection: if no guest is left, the key that they were given admits nobody. */
void guests_dismiss(void);

/* Ends the job if it waits for a member that has been lost. The group may be NULL. */
void guests_require_awaited(const struct group *group);
