/* The calls of the fault-tolerance extension that work on a revoked communicator too. */
#pragma once

#include "comm/comm.h"
#include "engine/request.h"

int comm_shrink(struct comm *comm, struct comm **shrunk);

/* The bitwise and of all flags, or of the remote group's. */
int comm_agree(struct comm *comm, int *flag);
int comm_iagree(struct comm *comm, int *flag, struct request **request);
