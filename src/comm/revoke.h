/* Revoking a communicator: one member ends all communication on it, in every member. */
#pragma once

#include "comm/comm.h"

int comm_revoke(struct comm *comm);
int comm_is_revoked(const struct comm *comm, int *revoked);

/* For a communicator that has just got its id. A quicker member may have revoked it already. */
void revocations_apply(struct comm *comm);

void revocations_open(void);
void revocations_close(void);
