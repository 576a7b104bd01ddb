/* MPI_Bcast. Its algorithms work in place, on the stage's `to`. */
#include "coll/passes.h"
#include "coll/plan.h"
#include "coll/select.h"

/* A binomial tree over places, which count members from the root. */
struct branch {
    int size, root;
    int place;
    int span; /* This member's subtree is the places from its own to `span` further. */
};

static struct branch branch_of(const struct stage *stage) {
    int size = stage->team->size;
    int place = (stage->team->me + size - stage->root) % size;
    int span = place & -place;
    if (!place)
        for (span = 1; span < size;) span *= 2;
    return (struct branch){.size = size, .root = stage->root, .place = place, .span = span};
}

static int member_at(const struct branch *branch, int place) {
    return (place + branch->root) % branch->size;
}

/* The part of contiguous data that belongs to some places. */
static struct buffer shares(const struct branch *branch, struct buffer data, int place, int count) {
    int end = count < branch->size - place ? place + count : branch->size;
    size_t start = share_before(data.bytes, branch->size, place);
    return buffer_of_bytes(data.base + start, share_before(data.bytes, branch->size, end) - start);
}

enum { FROM_PARENT, TO_CHILDREN, ROUND_THE_RING };

/* Passes down either all the data or each subtree's shares of it. */
static enum step descend(struct collective *collective, const struct stage *stage, bool whole) {
    struct branch branch = branch_of(stage);
    struct buffer data = stage->to.first;
    if (collective->at.phase++ == FROM_PARENT) {
        if (branch.place)
            stage_receive(collective, stage,
                          whole ? data : shares(&branch, data, branch.place, branch.span),
                          member_at(&branch, branch.place - branch.span));
        return STEP_AGAIN;
    }
    for (int span = branch.span / 2; span; span /= 2) {
        int child = branch.place + span;
        if (child < branch.size)
            stage_send(collective, stage, whole ? data : shares(&branch, data, child, span),
                       member_at(&branch, child));
    }
    return whole ? STEP_DONE : STEP_AGAIN;
}

static enum step bcast_tree(struct collective *collective, const struct stage *stage) {
    return descend(collective, stage, true);
}

/* No member sends more than twice the data, however many there are. */
static enum step bcast_scatter_ring(struct collective *collective, const struct stage *stage) {
    if (collective->at.phase < ROUND_THE_RING) return descend(collective, stage, false);
    struct branch branch = branch_of(stage);
    int size = branch.size, place = branch.place, round = collective->at.round++;
    if (round == size - 1) return STEP_DONE;
    if (place > 0)
        stage_receive(collective, stage,
                      shares(&branch, stage->to.first, (place + size - round - 1) % size, 1),
                      member_at(&branch, place - 1));
    if (place < size - 1)
        stage_send(collective, stage,
                   shares(&branch, stage->to.first, (place + size - round) % size, 1),
                   member_at(&branch, place + 1));
    return STEP_AGAIN;
}

static bool goes_by_ring(const struct team *team, size_t bytes) {
    return !team->shares_memory && coll_prefers(BCAST_SCATTER_RING, team->size, bytes);
}

void plan_team_bcast(struct collective *collective, const struct team *team, struct buffer data,
                     int root) {
    if (!goes_by_ring(team, data.bytes)) {
        stage_offer_node(stage_add(collective, bcast_tree, team, root, NO_BLOCKS, one_block(data)),
                         node_bcast);
        return;
    }
    struct buffer packed =
        team->me == root ? plan_packed(collective, data) : plan_packed_room(collective, data);
    stage_add(collective, bcast_scatter_ring, team, root, NO_BLOCKS, one_block(packed));
    if (team->me != root) plan_unpack(collective, data, packed);
}

void plan_bcast(struct collective *collective, const struct coll_state *state, struct buffer data,
                int root) {
    if (!state->layered) {
        plan_team_bcast(collective, &state->all, data, root);
        return;
    }
    struct layers layers = layers_around(collective, state, root);
    if (layers.leaders) plan_team_bcast(collective, layers.leaders, data, layers.root_host);
    plan_team_bcast(collective, &state->host, data, layers.leader);
}

static ALWAYS_INLINE void plan_any_bcast(struct collective *collective, struct buffer data,
                                         int root) {
    const struct coll_state *state = collective->state;
    if (!state->local) {
        plan_bcast(collective, state, data, root);
    } else if (root == SL_ROOT) {
        stage_add(collective, send_to_root, &state->all, 0, one_block(data), NO_BLOCKS);
    } else {
        if (state->all.me == 0)
            stage_add(collective, receive_from_root, &state->all, root, NO_BLOCKS, one_block(data));
        plan_bcast(collective, state->local, data, 0);
    }
}

static void plan_pass(struct collective *collective, struct buffer sent, struct buffer room) {
    plan_any_bcast(collective, sent.bytes ? sent : room, collective->root);
}

/* Only the ring packs its data, so only it needs passes. Each leaves every member a long share. */
static void plan_long_bcast(struct collective *collective, struct buffer data, int root) {
    enum { LEAST_SHARE = 256 << 10 };
    const struct coll_state *state = collective->state;
    const struct team *team = state->layered ? &state->leaders : &state->all;
    size_t shares = state->local ? 0 : (size_t)team->size * LEAST_SHARE;
    struct buffer none = {0};
    bool sends = plan_is_root(collective, root);
    if (state->local || goes_by_ring(team, data.bytes))
        plan_alike_passes(collective, plan_pass, sends ? data : none, sends ? none : data,
                          max_size(PASS_BYTES, shares));
    else
        plan_pass(collective, data, none);
}

int coll_bcast(void *buffer, int64_t count, struct datatype *type, int root, struct comm *comm,
               struct coll_form form) {
    struct collective_frame frame;
    struct collective *collective = collective_begin(&frame, COLL_BCAST, comm, form);
    if (plan_check_rooted(collective, buffer, buffer, root)) {
        if (!needs_passes(count, type))
            plan_any_bcast(collective, buffer_of(buffer, count, type), root);
        else
            plan_long_bcast(collective, buffer_of(buffer, count, type), root);
    }
    return collective_run(collective);
}

int coll_bcast_bytes(void *data, size_t bytes, int root, struct comm *comm, struct coll_form form) {
    return coll_bcast(data, (int64_t)bytes, DATATYPE(BYTE), root, comm, form);
}
