/* Work that needs the whole library to itself, put off by a thread that holds only one endpoint's
 * lock. The engine does it as soon as it holds them all. */
#pragma once

#include "base/compiler.h"

#include <stdatomic.h>

struct deferred_work {
    atomic_bool needed; /* Set for good once threads are inside the library together. */
    _Atomic(struct deferred_item *) newest;
};

extern INTERNAL struct deferred_work deferred_work;

/* Calls the function now, unless putting it off is `needed`. Safe in any thread. */
void defer(void (*function)(void *), void *argument);
void defer_anyway(void (*function)(void *), void *argument);

static inline bool deferred_pending(void) {
    return atomic_load_explicit(&deferred_work.newest, memory_order_relaxed);
}

/* In no particular order, by one thread at a time. */
void deferred_run(void);
