/* An ordered set of processes: the members of a group. */
#pragma once

#include "engine/peer.h"

struct roster {
    int size;
    process_id first; /* Without `members`, rank r is first + r * stride. */
    int64_t stride;
    process_id *members;
    struct peer **peers[ENDPOINTS]; /* By endpoint and rank; NULL until first used. */
};

/* Both fail with SL_ERR_NO_MEM. The members are copied, unless they are evenly spaced. */
int roster_init(struct roster *roster, const process_id *members, int size);
int roster_init_range(struct roster *roster, process_id first, int64_t stride, int size);
void roster_destroy(struct roster *roster);

static inline process_id roster_process(const struct roster *roster, int rank) {
    return roster->members ? roster->members[rank]
                           : roster->first + (process_id)(rank * roster->stride);
}

/* The array for an endpoint, which is made under all locks. */
struct peer **roster_peers(struct roster *roster, int endpoint);

/* At the first endpoint. */
struct peer *roster_peer(const struct roster *roster, int rank);
