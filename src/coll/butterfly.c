#include "coll/butterfly.h"

#include "coll/plan.h"

static int reversed(int bits, int count) {
    int result = 0;
    for (int bit = 0; bit < count; bit++) result = 2 * result + (bits >> bit & 1);
    return result;
}

int butterfly_part_of(int members, int member) {
    struct vranks vranks = vranks_of(members);
    int vrank = vrank_of(vranks, member);
    return first_member(vranks, vrank) == member ? reversed(vrank, floor_log2(members)) : -1;
}

int butterfly_holder(int members, int part) {
    return first_member(vranks_of(members), reversed(part, floor_log2(members)));
}

int butterfly_choose(struct collective *collective, const struct stage *stage) {
    const struct costs *costs = stage->team->costs;
    int rounds = floor_log2(stage->team->size), halvings = 0;
    int64_t left = (int64_t)stage->from.first.bytes;
    /* One more halving spares half of what is left in each round to come, for one more message. */
    while (halvings < rounds &&
           prefers_bandwidth(collective->preference,
                             (rounds - halvings) * (left / 2) * (costs->byte + COMBINE_COST) >
                                 message_cost(costs, (size_t)left / 2))) {
        halvings++;
        left /= 2;
    }
    count_run(collective, halvings                      ? RAN_HALVING
                          : stage->root == EVERY_MEMBER ? RAN_DOUBLING
                                                        : RAN_TREE);
    return halvings;
}

static int actor_of(const struct butterfly *fly, int vrank) {
    return vrank == fly->root_vrank ? fly->stage->root : first_member(fly->vranks, vrank);
}

ALWAYS_INLINE struct butterfly butterfly_of(struct collective *collective,
                                            const struct stage *stage) {
    struct butterfly fly = {.collective = collective,
                            .stage = stage,
                            .vranks = vranks_of(stage->team->size),
                            .rounds = floor_log2(stage->team->size),
                            .halvings = collective->at.setting,
                            .me = stage->team->me};
    fly.vrank = vrank_of(fly.vranks, fly.me);
    fly.pair = fly.vrank < fly.vranks.pairs ? fly.me ^ 1 : -1;
    fly.root_vrank = stage->root == EVERY_MEMBER ? EVERY_MEMBER : vrank_of(fly.vranks, stage->root);
    fly.acts = actor_of(&fly, fly.vrank) == fly.me;
    return fly;
}

/* The bytes that a vrank is in charge of after this many rounds. */
static inline struct range range_of(const struct butterfly *fly, int vrank, int rounds) {
    if (!fly->halvings) return (struct range){0, fly->stage->from.first.bytes};
    size_t unit = fly->collective->reducer.unit, units = fly->stage->from.first.bytes / unit;
    if (rounds > fly->halvings) rounds = fly->halvings;
    int parts = 1 << fly->halvings, span = parts >> rounds, first = reversed(vrank, rounds) * span;
    return (struct range){share_before(units, parts, first) * unit,
                          share_before(units, parts, first + span) * unit};
}

/* Without halving, data flows only towards a root: of two partners, the one on its side receives.
 */
static bool faces_root(const struct butterfly *fly, int vrank, int round) {
    return fly->root_vrank == EVERY_MEMBER || !((vrank ^ fly->root_vrank) >> round & 1);
}

ALWAYS_INLINE struct meeting butterfly_meeting(const struct butterfly *fly, int round) {
    if (round == PAIR_ROUND)
        return (struct meeting){.from = fly->acts || fly->halvings ? fly->pair : -1,
                                .to = !fly->acts || fly->halvings ? fly->pair : -1,
                                .kept = range_of(fly, fly->vrank ^ !fly->acts, 1),
                                .given = range_of(fly, fly->vrank ^ fly->acts, 1),
                                .is_lower = fly->me < fly->pair};
    int other = fly->vrank ^ 1 << round, partner = actor_of(fly, other);
    struct meeting meeting = {.from = partner,
                              .to = partner,
                              .kept = range_of(fly, fly->vrank, round + 1),
                              .given = range_of(fly, other, round + 1),
                              .is_lower = fly->vrank < other};
    bool shared = round == 0 && fly->halvings, halves = round < fly->halvings;
    if (shared && other < fly->vranks.pairs) meeting.from ^= 1;
    if (!fly->acts || !(halves || faces_root(fly, fly->vrank, round))) meeting.from = -1;
    if ((shared ? fly->acts && fly->pair >= 0 : !fly->acts) ||
        !(halves || faces_root(fly, other, round)))
        meeting.to = -1;
    return meeting;
}

enum { MEET, COMBINE, JOIN };

/* The cursor counts rounds from that of the pairs. `arrived` says that the result has been written.
 */
static enum step go_up(const struct butterfly *fly, char *arriving, char *result) {
    struct collective *collective = fly->collective;
    struct cursor *at = &collective->at;
    struct meeting meeting = butterfly_meeting(fly, at->round + PAIR_ROUND);
    const char *held = at->arrived ? result : fly->stage->from.first.base;
    if (at->phase == MEET) {
        if (meeting.from >= 0)
            stage_receive(collective, fly->stage, range_in(arriving, meeting.kept), meeting.from);
        if (meeting.to >= 0)
            stage_send(collective, fly->stage, range_in(held, meeting.given), meeting.to);
        at->phase = COMBINE;
        bool has_left = meeting.from < 0 && meeting.to >= 0 && fly->root_vrank != EVERY_MEMBER;
        return has_left ? STEP_DONE : STEP_AGAIN;
    }
    if (meeting.from >= 0) {
        struct buffer own = range_in(held, meeting.kept), other = range_in(arriving, meeting.kept);
        const char *operands[] = {meeting.is_lower ? own.base : other.base,
                                  meeting.is_lower ? other.base : own.base};
        fold(collective, operands, 2, range_in(result, meeting.kept).base, own.bytes);
        at->arrived = true;
    }
    at->phase = at->round++ < fly->rounds ? MEET : JOIN;
    if (at->phase == JOIN) at->round = fly->halvings;
    return at->phase == JOIN && !fly->halvings && fly->pair < 0 ? STEP_DONE : STEP_AGAIN;
}

static enum step come_down(const struct butterfly *fly, char *result) {
    int round = fly->collective->at.round-- + PAIR_ROUND;
    struct meeting meeting = butterfly_meeting(fly, round);
    bool for_all = fly->root_vrank == EVERY_MEMBER;
    if (!for_all && round == PAIR_ROUND) return STEP_DONE;
    if (!for_all) {
        int partner = actor_of(fly, fly->vrank ^ 1 << round);
        meeting.to = faces_root(fly, fly->vrank, round) ? partner : -1;
        meeting.from = meeting.to < 0 ? partner : -1;
    }
    if (meeting.to >= 0)
        stage_receive(fly->collective, fly->stage, range_in(result, meeting.given), meeting.to);
    if (meeting.from >= 0)
        stage_send(fly->collective, fly->stage, range_in(result, meeting.kept), meeting.from);
    return round == PAIR_ROUND || (!for_all && meeting.to < 0) ? STEP_DONE : STEP_AGAIN;
}

static enum step reduce(struct collective *collective, const struct stage *stage) {
    struct butterfly fly = butterfly_of(collective, stage);
    if (fly.pair < 0 && collective->at.phase == MEET && !collective->at.round)
        collective->at.round++;
    bool gets_result = stage->root == EVERY_MEMBER || stage->root == fly.me;
    size_t room = round_up(stage->from.first.bytes, CACHE_LINE);
    char *arriving = stage_workspace(collective, gets_result ? room : 2 * room);
    if (!arriving) return STEP_DONE;
    char *result = gets_result ? stage->to.first.base : arriving + room;
    return collective->at.phase == JOIN ? come_down(&fly, result) : go_up(&fly, arriving, result);
}

enum step reduce_by_messages(struct collective *collective, const struct stage *stage) {
    if (stage->team->size == 1) return copy_one(collective, stage);
    collective->at.setting = butterfly_choose(collective, stage);
    return hand_over(collective, stage, reduce);
}

enum step reduce_into_parts(struct collective *collective, const struct stage *stage) {
    if (stage->team->size == 1) return copy_one(collective, stage);
    count_run(collective, RAN_HALVING);
    collective->at.setting = floor_log2(stage->team->size);
    return collective->at.phase == JOIN ? STEP_DONE : reduce(collective, stage);
}
