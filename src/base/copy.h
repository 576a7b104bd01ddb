/* Copying a few bytes without a call. */
#pragma once

#include "base/compiler.h"

#include <string.h>

enum { COPY_SHORT_MAX = 48 };

/* The moves overlap, so that a handful of them cover every length up to COPY_SHORT_MAX. */
static ALWAYS_INLINE void copy_short(char *restrict to, const char *restrict from, size_t bytes) {
    if (bytes > 16) {
        memcpy(to, from, 16);
        if (bytes > 32) memcpy(to + 16, from + 16, 16);
        memcpy(to + bytes - 16, from + bytes - 16, 16);
    } else if (bytes >= 8) {
        memcpy(to, from, 8);
        memcpy(to + bytes - 8, from + bytes - 8, 8);
    } else if (bytes >= 4) {
        memcpy(to, from, 4);
        memcpy(to + bytes - 4, from + bytes - 4, 4);
    } else if (bytes) {
        to[0] = from[0];
        to[bytes / 2] = from[bytes / 2];
        to[bytes - 1] = from[bytes - 1];
    }
}
