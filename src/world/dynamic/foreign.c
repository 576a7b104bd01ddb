#include "world/dynamic/foreign.h"

#include "base/error.h"
#include "base/memory.h"
#include "coll/coll.h"
#include "engine/deaths.h"
#include "engine/engine.h"
#include "p2p/p2p.h"

#include <stdlib.h>

int foreign_expect(void) {
    const struct transport *network = foreign_network();
    return network ? engine_open_network(network) : SL_SUCCESS;
}

bool group_has_foreign(const struct group *group) {
    if (!group) return false;
    const struct roster *roster = &group->roster;
    if (!roster->members) return roster->size && process_is_foreign(roster->first);
    for (int rank = 0; rank < roster->size; rank++)
        if (process_is_foreign(roster->members[rank])) return true;
    return false;
}

/* Both groups' contacts, the local group's first. */
struct contacts {
    struct contact *all;
    size_t local_count, count;
    bool swapped; /* This is a leader, and both have all. */
};

/* A member that cannot listen gives a contact with no port, so that all fail alike. */
static int exchange_contacts(struct contacts *contacts, bool from_afar, struct comm *local,
                             int leader, struct context *bridge, int other, int tag) {
    struct contact own = {0}, *remote = contacts->all + contacts->local_count;
    int own_error = foreign_expect();
    if (!own_error) own_error = contact_issue(from_afar, MEMBERS_KEY, &own);
    if (own_error) own.port = 0;
    struct buffer ours = buffer_of_bytes(contacts->all, contacts->local_count * sizeof own),
                  theirs = buffer_of_bytes(remote, contacts->count * sizeof own - ours.bytes);
    memset(remote, 0, theirs.bytes);
    int error = coll_allgather_bytes(&own, contacts->all, sizeof own, local, COLL_NOW);
    /* After a death, the leaders still swap, and what is missing shows as zeroes. */
    if (error) ours.bytes = 0;
    if (local->rank == leader) p2p_sendrecv(&ours, other, tag, &theirs, other, tag, bridge, NULL);
    contacts->swapped = !error && contacts->all[contacts->count - 1].process;
    if (!error) error = coll_bcast_bytes(remote, theirs.bytes, leader, local, COLL_NOW);
    if (!error && !contacts->all[contacts->count - 1].process) error = report_dead_peer(NULL);
    if (own_error || error) return own_error ? own_error : error;
    for (struct contact *one = contacts->all; one < contacts->all + contacts->count; one++) {
        if (one->addresses.count > ADDRESSES_MAX || !memchr(one->host, 0, sizeof one->host))
            return FAIL(SL_ERR_OTHER, "the addresses that another job sent are damaged");
        if (!one->port)
            return FAIL(SL_ERR_OTHER, "a process on %s cannot listen for other jobs", one->host);
    }
    return SL_SUCCESS;
}

static bool all_on_one_host(const struct contacts *contacts) {
    for (size_t index = 1; index < contacts->count; index++)
        if (strcmp(contacts->all[index].host, contacts->all[0].host) != 0) return false;
    return true;
}

int foreign_introduce(struct comm *inter, struct comm *local, int leader, struct context *bridge,
                      int other, int tag) {
    if (!comm_has_foreign(inter)) return SL_SUCCESS;
    struct contacts contacts = {.local_count = (size_t)inter->size,
                                .count = (size_t)inter->size + (size_t)inter->addressable};
    contacts.all = allocate(contacts.count, sizeof *contacts.all, "other jobs' addresses");
    if (!contacts.all) return SL_ERR_NO_MEM;
    /* Nobody listens beyond loopback until the first contacts show a need. */
    int error = exchange_contacts(&contacts, false, local, leader, bridge, other, tag);
    if ((!error || (contacts.swapped && error == SL_ERR_PROC_FAILED)) &&
        !all_on_one_host(&contacts))
        error = exchange_contacts(&contacts, true, local, leader, bridge, other, tag);
    for (struct contact *contact = contacts.all; !error && contact < contacts.all + contacts.count;
         contact++) {
        if (!process_is_foreign(contact->process)) continue;
        struct link *link = &peer_of(contact->process)->link;
        link_introduce(link, contact);
        link_value(link, FOREIGN_NEEDED);
    }
    free(contacts.all);
    return error;
}

static void value_members(const struct group *group, enum foreign_value value) {
    if (!group_has_foreign(group)) return;
    for (int rank = 0; rank < group->roster.size; rank++)
        if (process_is_foreign(roster_process(&group->roster, rank)))
            link_value(&roster_peer(&group->roster, rank)->link, value);
}

void foreign_require_awaited(const struct group *group) {
    if (!group_has_foreign(group)) return;
    for (int rank = 0; rank < group->roster.size; rank++) {
        if (!process_is_foreign(roster_process(&group->roster, rank))) continue;
        struct peer *peer = roster_peer(&group->roster, rank);
        const char *loss = link_loss(&peer->link);
        if (loss && p2p_awaits(peer) && job.survives)
            death_take(peer->link.process);
        else if (loss && p2p_awaits(peer))
            fatal("lost a process of another job in MPI_Comm_disconnect: %s", loss);
    }
}

static void forget(struct link *link) {
    p2p_forget(peer_of_link(link));
}

bool foreign_review(void) {
    links_devalue();
    const struct object_table *groups = &object_tables[OBJECT_GROUP],
                              *comms = &object_tables[OBJECT_COMM];
    for (uint32_t slot = 0; slot < groups->used; slot++)
        value_members((const struct group *)groups->slots[slot], FOREIGN_KNOWN);
    for (uint32_t slot = 0; slot < comms->used; slot++) {
        const struct comm *comm = (const struct comm *)comms->slots[slot];
        if (!comm || comm->disconnected) continue;
        value_members(comm->group, FOREIGN_NEEDED);
        value_members(comm->remote, FOREIGN_NEEDED);
    }
    return links_drop_unknown(forget);
}
