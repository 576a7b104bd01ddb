/* The target's half of the packet protocol. It runs in packet handlers, so also in the helper
 * thread. */
#pragma once

#include "rma/window.h"

void target_open(void);

void target_resume_blocked(struct window *window);

/* Tries the kept operations again, after a change that may let some through. */
static inline void target_resume(struct window *window) {
    if (!list_empty(&window->blocked)) target_resume_blocked(window);
}
