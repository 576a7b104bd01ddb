/* The one order in which a team's operands are combined, whatever the algorithm.
 *
 * Members are folded onto virtual ranks (vranks), whose number is a power of two. The first vranks
 * stand for two neighbours each, as many as it takes, and the rest for one. Such pairs are combined
 * first, and then the vranks, as a perfect binary tree. Lower members are always on the left. */
#pragma once

#include "coll/collective.h"

struct vranks {
    int count, pairs;
};

static inline struct vranks vranks_of(int members) {
    int count = 1 << (31 - __builtin_clz((unsigned)members));
    return (struct vranks){.count = count, .pairs = members - count};
}

static inline int vrank_of(struct vranks vranks, int member) {
    return member < 2 * vranks.pairs ? member / 2 : member - vranks.pairs;
}

/* For the vrank past the last, the number of members. */
static inline int first_member(struct vranks vranks, int vrank) {
    return vrank + (vrank < vranks.pairs ? vrank : vranks.pairs);
}

void fold_many(struct collective *collective, const char *const *operands, int count, char *out,
               size_t bytes);

/* Combines packed operands in that order. `out` may be one of them. */
static inline void fold(struct collective *collective, const char *const *operands, int count,
                        char *out, size_t bytes) {
    if (!bytes) return;
    if (count == 2)
        reducer_combine_packed(&collective->reducer, operands[0], operands[1], out, bytes);
    else
        fold_many(collective, operands, count, out, bytes);
}
