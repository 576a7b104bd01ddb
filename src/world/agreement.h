/* Consensus among a communicator's living members, whoever dies meanwhile. */
#pragma once

#include "comm/comm.h"
#include "engine/request.h"

/* What the members' contributions come to. Merging one twice changes nothing. */
struct ballot {
    uint64_t id;      /* The least. */
    int32_t flags[2]; /* The bitwise and, for each group. */
    /* Two bits for each member, the first group's first: whether any contributor knew it to be
     * dead, and whether any had not acknowledged that. */
    uint8_t marks[];
};

/* This process's group, as a ballot numbers them. */
static inline int ballot_side(const struct comm *comm) {
    return comm->remote && !comm_is_first_group(comm);
}

enum mark { MARK_DEAD = 1, MARK_UNACKNOWLEDGED = 2 };

static inline unsigned ballot_marks(const struct ballot *ballot, int member) {
    return ballot->marks[member / 4] >> member % 4 * 2 & 3;
}

/* Called by a poll under all locks, once this process knows of all whom the decision calls dead. */
typedef void agreement_ended(struct request *request, const struct ballot *decision);

/* Works on a revoked communicator too. The request's owner is the communicator. */
void agreement_start(struct request *request, int flag, uint64_t id, agreement_ended *ended);

void agreements_open(void);
void agreements_hear_of_death(void);
void agreements_close(void);
