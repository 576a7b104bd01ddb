/* The target's half of the packet protocol. It runs in packet handlers, so also in the helper
 * thread. */
#pragma once

#include "rma/window.h"

void target_open(void);

void target_resume_blocked(struct window *window);

/* Drops the kept operations, once the window has failed. */
void target_give_up(struct member *member);

/* Tries the kept operations again, after a change that may let some through. */
static inline void target_resume(struct window *window) {
    if (!list_empty(&window->blocked)) target_resume_blocked(window);
}

/* check.c: ends the job unless the codes, and the lengths that go with them, are sound. */
void operation_check_form(const struct link *from, const struct operation *operation,
                          size_t payload);

/* check.c: gives the part of the window that is named, or ends the job. An origin cannot know a
 * dynamic window's memory, so there the answer may be false, with what is `outside`. */
bool operation_locate(const struct member *member, const struct operation *operation, size_t bytes,
                      struct buffer *place, struct block *outside);
