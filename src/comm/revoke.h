/* Revoking a communicator: one member ends all communication on it, in every member. */
#pragma once

#include "comm/comm.h"

int comm_revoke(struct comm *comm);
int comm_is_revoked(const struct comm *comm, int *revoked);

/* After a death. If it was the revoker's, this member passes the word on. */
void comm_outlive_revoker(struct comm *comm);

/* Has all its collectives end with SL_ERR_PROC_FAILED, in this member and for good. */
void comm_break_collectives(struct comm *comm);

void comm_wake_collectives(const struct comm *comm);

/* Whether the collective with this number, or an earlier one, is known to have failed somewhere. */
static inline bool comm_is_doomed(const struct comm *comm, uint32_t number) {
    return comm->failures.doomed && (int32_t)(number - comm->failures.doomed_from) >= 0;
}

/* Tells the members that the collective with this number has failed. Needs all locks. */
void comm_doom_collectives(struct comm *comm, uint32_t number);

/* For a communicator that has just got its id. A quicker member may have revoked it already. */
void revocations_apply(struct comm *comm);

void revocations_open(void);
void revocations_close(void);
