#include "comm/failure.h"

#include "base/constants.h"
#include "base/memory.h"
#include "comm/revoke.h"
#include "engine/deaths.h"
#include "engine/engine.h"

#include <limits.h>
#include <stdlib.h>

bool comm_has_member(const struct comm *comm, process_id process) {
    return group_rank_of(comm->group, process) != SL_UNDEFINED ||
           (comm->remote && group_rank_of(comm->remote, process) != SL_UNDEFINED);
}

void comms_visit(void (*visit)(struct comm *comm)) {
    if (comm_world.group) visit(&comm_world);
    for (uint32_t slot = 0; slot < object_tables[OBJECT_COMM].used; slot++) {
        struct comm *comm = (struct comm *)object_tables[OBJECT_COMM].slots[slot];
        if (!comm || !comm->object.references || !comm->user.endpoint) continue;
        object_retain(&comm->object);
        visit(comm);
        object_release(&comm->object);
    }
}

/* Others may have left a collective, or may never come to one, so none goes on past the grace. */
void comm_count_deaths(struct comm *comm) {
    bool overdue = false;
    comm->failures.dead = 0;
    for (size_t index = 0; index < deaths.count; index++) {
        if (!comm_has_member(comm, deaths.all[index])) continue;
        comm->failures.dead++;
        overdue |= index < deaths.overdue;
    }
    if (overdue) comm_break_collectives(comm);
}

static int first_of_dead(const struct comm *comm, int count, struct group **failed) {
    process_id *members = allocate((size_t)count + 1, sizeof *members, "group members");
    if (!members) return SL_ERR_NO_MEM;
    for (size_t index = 0, found = 0; found < (size_t)count; index++)
        if (comm_has_member(comm, deaths.all[index])) members[found++] = deaths.all[index];
    int error = group_of_processes(members, count, comm->group->session, failed);
    free(members);
    return error;
}

int comm_get_failed(struct comm *comm, struct group **failed) {
    engine_poll(NULL);
    return first_of_dead(comm, comm->failures.dead, failed);
}

int comm_get_acknowledged(const struct comm *comm, struct group **failed) {
    return first_of_dead(comm, comm->failures.acknowledged, failed);
}

int comm_acknowledge(struct comm *comm, int most, int *acknowledged) {
    engine_poll(NULL);
    if (most > comm->failures.dead) most = comm->failures.dead;
    if (most > comm->failures.acknowledged) comm->failures.acknowledged = most;
    *acknowledged = comm->failures.acknowledged;
    return SL_SUCCESS;
}

int comm_acknowledge_all(struct comm *comm) {
    return comm_acknowledge(comm, INT_MAX, &(int){0});
}
