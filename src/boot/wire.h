/* Writing and reading the fields of the launcher's messages. All hosts share one byte order. */
#pragma once

#include "base/compiler.h"

/* A growing run of bytes, empty when zeroed. Running out of memory is fatal. */
struct bytes {
    char *data;
    size_t length, capacity;
};

/* Returns room for `more` bytes after the present ones, without counting them in. */
char *bytes_reserve(struct bytes *bytes, size_t more);
void bytes_append(struct bytes *bytes, const void *data, size_t length);
void bytes_drop_front(struct bytes *bytes, size_t length);
void bytes_free(struct bytes *bytes);

void put_int(struct bytes *bytes, int value);
void put_block(struct bytes *bytes, const void *data, size_t length);
void put_text(struct bytes *bytes, const char *text);

/* Reading past the end or a malformed field sets `failed`, and gives zeroes and empty texts from
 * then on, so a caller checks once, after the last field. Results point into the message. */
struct reader {
    const char *data;
    size_t length;
    bool failed;
};

int get_int(struct reader *reader);
/* An int from `least` to `most`; `least` on failure. */
int get_int_between(struct reader *reader, int least, int most);
/* The length of a list, which cannot exceed the number of fields that remain. */
int get_count(struct reader *reader);
const void *get_block(struct reader *reader, size_t *length);
/* Copies a block that must have exactly this length. */
void get_exactly(struct reader *reader, void *to, size_t length);
const char *get_text(struct reader *reader);
