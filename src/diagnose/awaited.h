/* The processes that could end this rank's waits. */
#pragma once

#include "base/bytes.h"
#include "engine/wait.h"

/* A set of processes is a `struct bytes` of these, in order and without overlap. */
struct process_span {
    process_id first, end;
    process_id introducer; /* The process that added them, and so can reach them. */
    process_id cursor;     /* For the set's user. It starts at `first`. */
};

static inline struct process_span *spans_of(const struct bytes *set) {
    return (struct process_span *)set->data;
}

static inline size_t span_count(const struct bytes *set) {
    return set->length / sizeof(struct process_span);
}

/* NULL if the process is not in the set. */
struct process_span *span_with(const struct bytes *set, process_id process);

void span_add(struct bytes *set, process_id first, process_id end);

/* Adds those of every thread that is in a wait, and of the test that has just failed, if there is
 * one. Where it cannot tell, it adds too many. */
void awaited_add(struct bytes *set, const struct vain_test *test);
