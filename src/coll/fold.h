/* The one order in which a team's operands are combined, whatever the algorithm.
 *
 * Members sit in seats, whose number is a power of two. The first seats hold two neighbours each,
 * as many as it takes, and the rest one. A seat's members are combined first, and then the seats,
 * as a perfect binary tree. Lower members are always on the left. */
#pragma once

#include "coll/collective.h"

struct seating {
    int seats, pairs;
};

static inline struct seating seating_of(int members) {
    int seats = 1 << (31 - __builtin_clz((unsigned)members));
    return (struct seating){.seats = seats, .pairs = members - seats};
}

static inline int seat_of(struct seating seating, int member) {
    return member < 2 * seating.pairs ? member / 2 : member - seating.pairs;
}

/* For the seat past the last, the number of members. */
static inline int first_in_seat(struct seating seating, int seat) {
    return seat + (seat < seating.pairs ? seat : seating.pairs);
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
