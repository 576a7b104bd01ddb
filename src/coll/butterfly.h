/* The pattern of reductions and scans by messages, in the order of fold.h. One member acts for each
 * vrank, and in round r meets the vrank whose number differs in bit r.
 *
 * In the first rounds partners may halve: each keeps half of what it had (Rabenseifner's
 * algorithm). In the rest they combine all that they have (recursive doubling). The halving rounds
 * are then run in reverse. With h of log p rounds halving, n bytes take log p + h messages, and
 * about 2n + (log p - h) n / 2^h bytes.
 *
 * If there is halving, the two members of a pair share the first round: each combines one half of
 * their operands, and the one that does not act passes its half straight to the other vrank. */
#pragma once

#include "coll/fold.h"

/* The step in which pairs meet, before round 0. */
enum { PAIR_ROUND = -1 };

struct range {
    size_t start, end;
};

struct butterfly {
    struct collective *collective;
    const struct stage *stage;
    struct vranks vranks;
    int rounds, halvings;
    int me, vrank;
    int pair;       /* The other member of this vrank, or -1. */
    bool acts;      /* For its vrank. */
    int root_vrank; /* Or EVERY_MEMBER. */
};

/* The cheapest number of halving rounds. */
int butterfly_choose(struct collective *collective, const struct stage *stage);

/* The cursor's `setting` is the number of halving rounds. */
struct butterfly butterfly_of(struct collective *collective, const struct stage *stage);

/* One member's part in a round on the way up. A member of -1 means no message. On the way down, the
 * messages go the other way. */
struct meeting {
    int from, to;
    struct range kept, given;
    bool is_lower;
};

struct meeting butterfly_meeting(const struct butterfly *fly, int round);

static inline struct buffer range_in(const char *vector, struct range range) {
    return buffer_moved(buffer_of_bytes(vector, range.end - range.start), (int64_t)range.start);
}

/* After halving in every round: which of the even parts of the vector a member has, or -1, and the
 * member that has a part. */
int butterfly_part_of(int members, int member);
int butterfly_holder(int members, int part);
