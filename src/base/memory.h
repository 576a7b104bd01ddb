/* Allocation that says what it was for when it fails. Release with free(). */
#pragma once

#include <stddef.h>

/* Zeroed memory, never NULL for a count of 0. On failure records the cause and returns NULL, and
 * the caller returns SL_ERR_NO_MEM. `what` is a plural noun phrase, such as "group members". */
__attribute__((malloc)) void *allocate(size_t count, size_t size, const char *what);

/* The same, not zeroed. */
__attribute__((malloc)) void *allocate_bytes(size_t bytes, const char *what);

/* For code with no caller to return to: these end the job on failure. */
__attribute__((returns_nonnull)) void *must_have(void *memory);
#define must_allocate(...) must_have(allocate(__VA_ARGS__))
#define must_allocate_bytes(...) must_have(allocate_bytes(__VA_ARGS__))
