/* An ordered set of processes: the members of a group. */
#pragma once

#include "engine/peer.h"

struct roster {
    int size;
    process_id first; /* Without `members`, rank r is first + r * stride. */
    int64_t stride;
    process_id *members;
    struct peer **peers[ENDPOINTS]; /* By endpoint and rank; see roster_peers. */
};

static inline struct roster roster_of_range(process_id first, int64_t stride, int size) {
    return (struct roster){.size = size, .first = first, .stride = stride};
}

/* Fails with SL_ERR_NO_MEM. The members are copied, unless they are evenly spaced. */
int roster_init(struct roster *roster, const process_id *members, int size);
void roster_destroy(struct roster *roster);

static inline process_id roster_process(const struct roster *roster, int rank) {
    return roster->members ? roster->members[rank]
                           : roster->first + (process_id)(rank * roster->stride);
}

/* The array for an endpoint, which is made under all locks. Consecutive ranks of this job all
 * use parts of the same one. */
struct peer **roster_peers(struct roster *roster, int endpoint);

/* Frees those, once no message will be sent again. */
void rosters_close(void);

/* At the first endpoint. */
static inline struct peer *roster_peer(const struct roster *roster, int rank) {
    return peer_of(roster_process(roster, rank));
}
