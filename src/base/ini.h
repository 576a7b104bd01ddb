/* Reading files of `name = value` lines and [sections], however they were saved. */
#pragma once

struct ini_pair {
    const char *section, *name, *value; /* The value has lost any quotes around it. */
    const char *source;                 /* "FILE:LINE". */
    int section_line;                   /* Tells apart sections with one label. */
};

typedef int ini_taker(void *context, const struct ini_pair *pair);

/* Stops at the first error that a taker returns. A line that starts with a dash goes whole to
 * `take_flags`, unless that is NULL, as a pair's value. */
int ini_read(const char *path, ini_taker *take, ini_taker *take_flags, void *context);
