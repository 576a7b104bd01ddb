#include "world/dynamic/guests.h"

#include "base/error.h"
#include "base/memory.h"
#include "coll/coll.h"
#include "engine/engine.h"
#include "p2p/p2p.h"
#include "transport/tcp/tcp.h"

#include <stdlib.h>

int guests_expect(void) {
    return tcp_expect_guests() ? SL_SUCCESS : engine_open_network(&tcp_transport);
}

static bool is_guest(process_id process) {
    return process_job(process) != job.id;
}

bool guests_in(const struct group *group) {
    if (!group) return false;
    const struct roster *roster = &group->roster;
    if (!roster->members) return roster->size && is_guest(roster->first);
    for (int rank = 0; rank < roster->size; rank++)
        if (is_guest(roster->members[rank])) return true;
    return false;
}

/* Both groups' cards, the local group's first. */
struct cards {
    struct card *all;
    size_t local_count, count;
};

/* A member that cannot listen gives a card with no port, so that all fail alike. */
static int exchange_cards(struct cards *cards, bool from_afar, struct comm *local, int leader,
                          struct context *bridge, int other, int tag) {
    struct card own = {0}, *remote = cards->all + cards->local_count;
    int own_error = guests_expect();
    if (!own_error) own_error = card_for_guests(from_afar, MEMBERS_KEY, &own);
    if (own_error) own.port = 0;
    struct buffer ours = buffer_of_bytes(cards->all, cards->local_count * sizeof own),
                  theirs = buffer_of_bytes(remote, cards->count * sizeof own - ours.bytes);
    int error = coll_allgather_bytes(&own, cards->all, sizeof own, local, COLL_NOW);
    if (!error && local->rank == leader)
        error = p2p_sendrecv(&ours, other, tag, &theirs, other, tag, bridge, NULL);
    if (!error) error = coll_bcast_bytes(remote, theirs.bytes, leader, local, COLL_NOW);
    if (own_error) return own_error;
    for (size_t index = 0; index < cards->count && !error; index++)
        if (!cards->all[index].port)
            error = FAIL(SL_ERR_OTHER, "a process on %s cannot listen for other jobs",
                         cards->all[index].host);
    return error;
}

static bool all_on_one_host(const struct cards *cards) {
    for (size_t index = 1; index < cards->count; index++)
        if (strcmp(cards->all[index].host, cards->all[0].host) != 0) return false;
    return true;
}

int guests_introduce(struct comm *inter, struct comm *local, int leader, struct context *bridge,
                     int other, int tag) {
    if (!comm_has_guests(inter)) return SL_SUCCESS;
    struct cards cards = {.local_count = (size_t)inter->size,
                          .count = (size_t)inter->size + (size_t)inter->addressable};
    cards.all = allocate(cards.count, sizeof *cards.all, "other jobs' addresses");
    if (!cards.all) return SL_ERR_NO_MEM;
    /* Nobody listens beyond loopback until the first cards show a need. */
    int error = exchange_cards(&cards, false, local, leader, bridge, other, tag);
    if (!error && !all_on_one_host(&cards))
        error = exchange_cards(&cards, true, local, leader, bridge, other, tag);
    for (struct card *card = cards.all; !error && card < cards.all + cards.count; card++) {
        if (!is_guest(card->process)) continue;
        struct link *link = &peer_of(card->process)->link;
        tcp_introduce(link, card);
        tcp_value_guest(link, GUEST_NEEDED);
    }
    free(cards.all);
    return error;
}

static void value_members(const struct group *group, enum guest_value value) {
    if (!guests_in(group)) return;
    for (int rank = 0; rank < group->roster.size; rank++)
        if (is_guest(roster_process(&group->roster, rank)))
            tcp_value_guest(&roster_peer(&group->roster, rank)->link, value);
}

void guests_require_awaited(const struct group *group) {
    if (!guests_in(group)) return;
    for (int rank = 0; rank < group->roster.size; rank++) {
        if (!is_guest(roster_process(&group->roster, rank))) continue;
        struct peer *peer = roster_peer(&group->roster, rank);
        const char *loss = tcp_guest_loss(&peer->link);
        if (loss && p2p_awaits(peer))
            fatal("lost a process of another job in MPI_Comm_disconnect: %s", loss);
    }
}

static void forget(struct link *link) {
    p2p_forget(peer_of_link(link));
}

void guests_review(void) {
    tcp_devalue_guests();
    const struct object_table *groups = &object_tables[OBJECT_GROUP],
                              *comms = &object_tables[OBJECT_COMM];
    for (uint32_t slot = 0; slot < groups->used; slot++)
        value_members((const struct group *)groups->slots[slot], GUEST_KNOWN);
    for (uint32_t slot = 0; slot < comms->used; slot++) {
        const struct comm *comm = (const struct comm *)comms->slots[slot];
        if (!comm || comm->disconnected) continue;
        value_members(comm->group, GUEST_NEEDED);
        value_members(comm->remote, GUEST_NEEDED);
    }
    tcp_drop_unknown_guests(forget);
}

void guests_dismiss(void) {
    guests_review();
    if (!tcp_knows_guests()) card_withdraw(MEMBERS_KEY);
}
