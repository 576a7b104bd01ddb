#include "engine/roster.h"

#include "base/constants.h"
#include "base/memory.h"

#include <stdlib.h>

int roster_init_range(struct roster *roster, process_id first, int64_t stride, int size) {
    *roster = (struct roster){.size = size, .first = first, .stride = stride};
    roster->peers[0] = allocate((size_t)size, sizeof(struct peer *), "group members");
    return roster->peers[0] ? SL_SUCCESS : SL_ERR_NO_MEM;
}

static bool evenly_spaced(const process_id *members, int size) {
    for (int rank = 1; rank < size; rank++)
        if (process_job(members[rank]) != process_job(members[0]) ||
            members[rank] - members[rank - 1] != members[1] - members[0])
            return false;
    return true;
}

int roster_init(struct roster *roster, const process_id *members, int size) {
    if (evenly_spaced(members, size))
        return roster_init_range(roster, size ? members[0] : 0,
                                 size > 1 ? (int64_t)(members[1] - members[0]) : 1, size);
    int error = roster_init_range(roster, 0, 0, size);
    if (error) return error;
    roster->members = allocate_bytes((size_t)size * sizeof *members, "group members");
    if (!roster->members) {
        roster_destroy(roster);
        return SL_ERR_NO_MEM;
    }
    memcpy(roster->members, members, (size_t)size * sizeof *members);
    return SL_SUCCESS;
}

void roster_destroy(struct roster *roster) {
    free(roster->members);
    for (int endpoint = 0; endpoint < ENDPOINTS; endpoint++)
        if (roster->peers[endpoint]) free(roster->peers[endpoint]);
    *roster = (struct roster){0};
}

struct peer **roster_peers(struct roster *roster, int endpoint) {
    if (!roster->peers[endpoint])
        roster->peers[endpoint] =
            must_allocate((size_t)roster->size, sizeof(struct peer *), "group members");
    return roster->peers[endpoint];
}

struct peer *roster_peer(const struct roster *roster, int rank) {
    struct peer **peer = &roster->peers[0][rank];
    return *peer ? *peer : (*peer = peer_of(roster_process(roster, rank)));
}
