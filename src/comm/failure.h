/* A communicator's dead members, and which of them the program has acknowledged. */
#pragma once

#include "comm/comm.h"

bool comm_has_member(const struct comm *comm, process_id process);

/* Calls the function for each communicator, which may be freed meanwhile. */
void comms_visit(void (*visit)(struct comm *comm));

/* Brings it up to date with engine/deaths.h. */
void comm_count_deaths(struct comm *comm);

/* The dead come in the order in which this process learnt of them. */
int comm_get_failed(struct comm *comm, struct group **failed);
int comm_get_acknowledged(const struct comm *comm, struct group **failed);
int comm_acknowledge(struct comm *comm, int most, int *acknowledged);
int comm_acknowledge_all(struct comm *comm);
