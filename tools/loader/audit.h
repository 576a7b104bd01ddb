/* What the files of the audit library share. It runs without the C library. */
#pragma once

#include <stddef.h>

#define EXPORT __attribute__((visibility("default")))

/* What follows `start` in `text`, or NULL if it starts otherwise. */
static inline const char *after(const char *text, const char *start) {
    for (; *start; start++, text++)
        if (*start != *text) return NULL;
    return text;
}

static inline const char *file_name(const char *path) {
    const char *name = path;
    for (; *path; path++)
        if (*path == '/') name = path + 1;
    return name;
}
