/* Copies into and out of memory that another processor uses. */
#pragma once

#include <stddef.h>

/* For data that another processor has just written. */
void copy_from_peer(void *restrict to, const void *restrict from, size_t bytes);

/* Writes past the caches, to a place aligned to a cache line. Later stores come after it. */
void copy_streaming(void *restrict to, const void *restrict from, size_t bytes);
