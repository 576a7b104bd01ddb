/* The two matching queues: receives that wait for messages, and messages that wait for receives.
 *
 * Each is a list, oldest first, and a search tries the oldest before anything else. Only a search
 * that has to go deep builds an index, once for each entry, so every search takes constant time on
 * average and programs with short queues never pay for hashing. */
#pragma once

#include "base/clock.h"
#include "p2p/index.h"

struct posted {
    struct list order, same_pattern;
    struct envelope pattern;
    uint64_t number; /* Rises in posting order. */
    bool indexed;
    uint32_t date; /* Set if `number` is at most `posted_dated`. */
};

struct unexpected {
    struct list order, same_pattern[PATTERN_SHAPES];
    struct envelope envelope;
    uint8_t indexed_shapes; /* As bits. */
    uint32_t date;
};

struct match_queue {
    struct list order;
    size_t length;
    struct index index;
};

extern INTERNAL struct match_queue posted_queue, unexpected_queue;
extern INTERNAL uint64_t posted_total, posted_dated;

/* Dates the receives that have no date yet. A rank does this as it rests, so posting need not. */
void posted_date_new(void);

struct posted *posted_search(struct envelope message);
void posted_unindex(struct posted *posted);
struct unexpected *unexpected_search(struct envelope pattern);
void unexpected_unindex(struct unexpected *unexpected);

/* Empties both queues without touching their entries. */
void match_close(void);

static inline void posted_add(struct posted *posted) {
    posted->number = ++posted_total;
    posted->indexed = false;
    list_append(&posted_queue.order, &posted->order);
    posted_queue.length++;
}

/* The oldest receive that the message fits, or NULL. */
static inline struct posted *posted_find(struct envelope message) {
    if (!posted_queue.length) return NULL;
    struct posted *oldest = CONTAINER_OF(posted_queue.order.next, struct posted, order);
    return LIKELY(pattern_fits(oldest->pattern, message)) ? oldest : posted_search(message);
}

static inline void posted_remove(struct posted *posted) {
    if (UNLIKELY(posted->indexed)) posted_unindex(posted);
    list_remove(&posted->order);
    posted_queue.length--;
}

static inline void unexpected_add(struct unexpected *unexpected) {
    unexpected->indexed_shapes = 0;
    unexpected->date = clock_date();
    list_append(&unexpected_queue.order, &unexpected->order);
    unexpected_queue.length++;
}

/* The oldest message that fits the pattern, or NULL. */
static inline struct unexpected *unexpected_find(struct envelope pattern) {
    if (!unexpected_queue.length) return NULL;
    struct unexpected *oldest = CONTAINER_OF(unexpected_queue.order.next, struct unexpected, order);
    return pattern_fits(pattern, oldest->envelope) ? oldest : unexpected_search(pattern);
}

static inline void unexpected_remove(struct unexpected *unexpected) {
    if (UNLIKELY(unexpected->indexed_shapes)) unexpected_unindex(unexpected);
    list_remove(&unexpected->order);
    unexpected_queue.length--;
}
