#include "engine/roster.h"

#include "base/constants.h"
#include "base/memory.h"
#include "boot/boot.h"

#include <stdlib.h>

/* By endpoint and the job's rank. Only the pages in use take memory. */
static struct peer **job_peers[ENDPOINTS];

static bool evenly_spaced(const process_id *members, int size) {
    for (int rank = 1; rank < size; rank++)
        if (process_job(members[rank]) != process_job(members[0]) ||
            members[rank] - members[rank - 1] != members[1] - members[0])
            return false;
    return true;
}

int roster_init(struct roster *roster, const process_id *members, int size) {
    if (evenly_spaced(members, size)) {
        *roster = roster_of_range(size ? members[0] : 0,
                                  size > 1 ? (int64_t)(members[1] - members[0]) : 1, size);
        return SL_SUCCESS;
    }
    *roster = (struct roster){
        .size = size, .members = allocate_bytes((size_t)size * sizeof *members, "group members")};
    if (!roster->members) return SL_ERR_NO_MEM;
    memcpy(roster->members, members, (size_t)size * sizeof *members);
    return SL_SUCCESS;
}

static bool shares_peers(const struct roster *roster) {
    return roster->stride == 1 && !process_is_foreign(roster->first);
}

void roster_destroy(struct roster *roster) {
    free(roster->members);
    for (int endpoint = 0; endpoint < ENDPOINTS; endpoint++)
        if (roster->peers[endpoint]) free(roster->peers[endpoint]);
    *roster = (struct roster){0};
}

struct peer **roster_peers(struct roster *roster, int endpoint) {
    bool shared = shares_peers(roster);
    struct peer ***peers = shared ? &job_peers[endpoint] : &roster->peers[endpoint];
    if (!*peers)
        *peers = must_allocate((size_t)(shared ? job.size : roster->size), sizeof(struct peer *),
                               "group members");
    return *peers + (shared ? process_rank(roster->first) : 0);
}

void rosters_close(void) {
    for (int endpoint = 0; endpoint < ENDPOINTS; endpoint++) {
        free(job_peers[endpoint]);
        job_peers[endpoint] = NULL;
    }
}
