/* Sleeping on a word of memory, which may be shared between processes. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#define FOREVER INT64_MAX

/* Returns when woken, when the time is up, at once if the word differs, or for no reason. */
void futex_wait(_Atomic uint32_t *word, uint32_t expected, int64_t nanoseconds);

void futex_wake_all(_Atomic uint32_t *word);
