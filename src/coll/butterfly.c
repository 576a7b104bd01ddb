/* Reductions by messages, in the order of fold.h. One member acts for each vrank, and in round r
 * meets the vrank whose number differs in bit r.
 *
 * By doubling, partners combine whole vectors. By halving (Rabenseifner's algorithm), each keeps
 * half of what it had, and the halves are then joined by the same rounds in reverse. */
#include "coll/fold.h"
#include "coll/plan.h"

enum { PAIR_UP, COMBINE_PAIR, MEET, COMBINE, JOIN, TELL_PAIR };

struct butterfly {
    struct collective *collective;
    const struct stage *stage;
    bool halving;
    struct vranks vranks;
    int me, vrank;
    int pair;       /* The other member of this vrank, or -1. */
    int root_vrank; /* Or EVERY_MEMBER. */
    size_t bytes;
    const char *held; /* This member's operand, and after any combining its partial result. */
    char *result;
    char *arriving;
};

struct range {
    size_t start, end;
};

static int member_for(const struct butterfly *fly, int vrank) {
    return vrank == fly->root_vrank ? fly->stage->root : first_member(fly->vranks, vrank);
}

/* The bytes that a vrank is in charge of after this many rounds. */
static struct range range_of(const struct butterfly *fly, int vrank, int rounds) {
    if (!fly->halving) return (struct range){0, fly->bytes};
    size_t unit = fly->collective->reducer.unit, start = 0, end = fly->bytes / unit;
    for (int round = 0; round < rounds; round++) {
        size_t middle = start + (end - start) / 2;
        if (vrank >> round & 1)
            start = middle;
        else
            end = middle;
    }
    return (struct range){start * unit, end * unit};
}

static struct buffer part(const char *vector, struct range range) {
    return buffer_of_bytes(vector + range.start, range.end - range.start);
}

static void combine(const struct butterfly *fly, struct range range, bool is_lower) {
    const char *own = fly->held + range.start, *other = fly->arriving + range.start;
    const char *operands[] = {is_lower ? own : other, is_lower ? other : own};
    fold(fly->collective, operands, 2, fly->result + range.start, range.end - range.start);
}

/* With a root, data flows only towards it: of two partners, the one on its side receives. */
static bool receives(const struct butterfly *fly, int vrank, int round) {
    return fly->root_vrank == EVERY_MEMBER || !((vrank ^ fly->root_vrank) >> round & 1);
}

static enum step pair_up(const struct butterfly *fly) {
    struct collective *collective = fly->collective;
    struct range whole = {0, fly->bytes};
    if (member_for(fly, fly->vrank) != fly->me) {
        stage_send(collective, fly->stage, part(fly->held, whole), fly->pair);
        collective->at.phase = TELL_PAIR;
    } else if (fly->pair >= 0) {
        stage_receive(collective, fly->stage, part(fly->arriving, whole), fly->pair);
        collective->at.phase = COMBINE_PAIR;
    } else {
        collective->at.phase = MEET;
    }
    return STEP_AGAIN;
}

static enum step meet(const struct butterfly *fly) {
    struct collective *collective = fly->collective;
    int round = collective->at.round, other = fly->vrank ^ 1 << round;
    if (1 << round == fly->vranks.count) {
        collective->at.phase = fly->halving ? JOIN : TELL_PAIR;
        return STEP_AGAIN;
    }
    int partner = member_for(fly, other);
    bool stays = fly->halving || receives(fly, fly->vrank, round);
    if (stays)
        stage_receive(collective, fly->stage,
                      part(fly->arriving, range_of(fly, fly->vrank, round + 1)), partner);
    if (fly->halving || receives(fly, other, round))
        stage_send(collective, fly->stage, part(fly->held, range_of(fly, other, round + 1)),
                   partner);
    collective->at.phase = COMBINE;
    return stays ? STEP_AGAIN : STEP_DONE;
}

static enum step join(const struct butterfly *fly) {
    struct collective *collective = fly->collective;
    int round = --collective->at.round, other = fly->vrank ^ 1 << round;
    int partner = member_for(fly, other);
    bool stays = receives(fly, fly->vrank, round);
    if (stays)
        stage_receive(collective, fly->stage, part(fly->result, range_of(fly, other, round + 1)),
                      partner);
    if (receives(fly, other, round))
        stage_send(collective, fly->stage, part(fly->result, range_of(fly, fly->vrank, round + 1)),
                   partner);
    if (round == 0) collective->at.phase = TELL_PAIR;
    return stays ? STEP_AGAIN : STEP_DONE;
}

static enum step tell_pair(const struct butterfly *fly) {
    if (fly->pair < 0 || fly->root_vrank != EVERY_MEMBER) return STEP_DONE;
    if (fly->me < fly->pair)
        stage_send(fly->collective, fly->stage, fly->stage->to.first, fly->pair);
    else
        stage_receive(fly->collective, fly->stage, fly->stage->to.first, fly->pair);
    return STEP_DONE;
}

static enum step reduce(struct collective *collective, const struct stage *stage, bool halving) {
    if (stage->team->size == 1) return copy_one(collective, stage);
    struct cursor *at = &collective->at;
    struct butterfly fly = {.collective = collective,
                            .stage = stage,
                            .halving = halving,
                            .vranks = vranks_of(stage->team->size),
                            .me = stage->team->me,
                            .bytes = stage->from.first.bytes};
    fly.vrank = vrank_of(fly.vranks, fly.me);
    fly.pair = fly.vrank < fly.vranks.pairs ? fly.me ^ 1 : -1;
    fly.root_vrank = stage->root == EVERY_MEMBER ? EVERY_MEMBER : vrank_of(fly.vranks, stage->root);

    bool gets_result = stage->root == EVERY_MEMBER || stage->root == fly.me;
    size_t room = round_up(fly.bytes, CACHE_LINE);
    fly.arriving = stage_workspace(collective, gets_result ? room : 2 * room);
    if (!fly.arriving) return STEP_DONE;
    fly.result = gets_result ? stage->to.first.base : fly.arriving + room;
    bool has_combined = at->round > 0 || (fly.pair >= 0 && at->phase >= MEET);
    fly.held = has_combined ? fly.result : stage->from.first.base;

    switch (at->phase) {
    case PAIR_UP: return pair_up(&fly);
    case COMBINE_PAIR:
        combine(&fly, (struct range){0, fly.bytes}, fly.me < fly.pair);
        at->phase = MEET;
        return STEP_AGAIN;
    case MEET: return meet(&fly);
    case COMBINE:
        combine(&fly, range_of(&fly, fly.vrank, at->round + 1), !(fly.vrank >> at->round & 1));
        at->round++;
        at->phase = MEET;
        return STEP_AGAIN;
    case JOIN: return join(&fly);
    default: return tell_pair(&fly);
    }
}

enum step reduce_doubling(struct collective *collective, const struct stage *stage) {
    return reduce(collective, stage, false);
}

enum step reduce_halving(struct collective *collective, const struct stage *stage) {
    return reduce(collective, stage, true);
}
