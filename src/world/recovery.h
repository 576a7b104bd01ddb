/* The calls that gather a communicator's survivors. They work on a revoked one too. */
#pragma once

#include "comm/comm.h"
#include "engine/request.h"

/* After p2p_open, and after p2p_close. */
void recovery_open(void);
void recovery_close(void);

int comm_shrink(struct comm *comm, struct comm **shrunk);
int comm_ishrink(struct comm *comm, struct comm **shrunk, struct request **request);

/* The flag is set also where they fail, which they do in all members or in none. */
int comm_agree(struct comm *comm, int *flag);
int comm_iagree(struct comm *comm, int *flag, struct request **request);
