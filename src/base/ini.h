/* Reading files of `name = value` lines and [sections], however they were saved. */
#pragma once

struct ini_pair {
    const char *section, *name, *value; /* The value has lost any quotes around it. */
    const char *source;                 /* "FILE:LINE". */
    int section_line;                   /* Tells apart sections with one label. */
};

/* Stops at the first error that `take` returns. */
int ini_read(const char *path, int (*take)(void *context, const struct ini_pair *pair),
             void *context);
