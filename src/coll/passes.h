/* A collective on long data runs in passes, so that its copies and partial results take bounded
 * memory. Each pass is planned like a short collective, when the one before it has ended. */
#pragma once

#include "coll/collective.h"

/* A pass takes up to six times this. It is long enough to hide the rounds' latency. */
enum { PASS_BYTES = 8 << 20 };

/* Adds the stages of an operation. Either buffer may be empty. */
typedef void planner(struct collective *collective, struct buffer data, struct buffer room);

struct passes {
    void (*plan)(struct collective *collective, const struct passes *passes);
    struct buffer data, room; /* The program's, whole. */
    size_t total, step;       /* The bytes to go through, and the most for one pass. */
    planner *each;            /* These three are for `plan`. */
    const size_t *starts;
    bool varying;

    size_t offset, bytes; /* Of this pass. */
    struct buffer staged; /* Its result, if that has yet to be unpacked, and where to. */
    size_t staged_offset;
    struct turn turns[SHARING_TEAMS]; /* Kept from pass to pass, by their teams' numbers. */
    struct memory_state lasting;
};

/* Instead of stages. Every rank must give the same `total` and `step`. The reducer's unit is kept
 * whole. Memory that the collective takes from here on lasts for one pass. */
void plan_passes(struct collective *collective, const struct passes *passes);

/* For an operation that treats every element alike: `each` is given the parts of one pass. */
void plan_alike_passes(struct collective *collective, planner *each, struct buffer data,
                       struct buffer room, size_t step);

static inline bool needs_passes(int64_t count, const struct datatype *type) {
    return UNLIKELY(count * type->size > PASS_BYTES);
}

/* Plans such an operation at once if it is short. */
static ALWAYS_INLINE void plan_alike(struct collective *collective, planner *each, bool is_long,
                                     struct buffer data, struct buffer room) {
    is_long ? plan_alike_passes(collective, each, data, room, PASS_BYTES)
            : each(collective, data, room);
}

/* For `plan`: a range of the data, and one range of the room, as contiguous bytes. */
struct buffer pass_data(struct collective *collective, size_t offset, size_t bytes);
struct buffer pass_room(struct collective *collective, size_t offset, size_t bytes);

/* For collective.c. The second answers whether another pass has begun. */
void pass_begin(struct collective *collective, size_t offset);
bool passes_go_on(struct collective *collective);
