/* What a message is matched by. With wildcards in it, an envelope is a pattern. */
#pragma once

#include "base/compiler.h"
#include "base/constants.h"

struct envelope {
    uint64_t context;
    int32_t source, tag;
};

/* Which parts of a pattern are wild, as bits. A message fits exactly one pattern of each shape. */
enum { WILD_SOURCE = 1, WILD_TAG = 2, PATTERN_SHAPES = 4 };

static inline int pattern_shape(struct envelope pattern) {
    return (pattern.source == SL_ANY_SOURCE ? WILD_SOURCE : 0) |
           (pattern.tag == SL_ANY_TAG ? WILD_TAG : 0);
}

static inline struct envelope pattern_of(struct envelope envelope, int shape) {
    if (shape & WILD_SOURCE) envelope.source = SL_ANY_SOURCE;
    if (shape & WILD_TAG) envelope.tag = SL_ANY_TAG;
    return envelope;
}

static inline bool pattern_fits(struct envelope pattern, struct envelope message) {
    return pattern.context == message.context &&
           (pattern.source == message.source || pattern.source == SL_ANY_SOURCE) &&
           (pattern.tag == message.tag || pattern.tag == SL_ANY_TAG);
}
