/* Writing and reading the fields of the launcher's messages. All hosts share one byte order. */
#pragma once

#include "base/bytes.h"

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

static inline struct reader reader_of(const struct bytes *bytes) {
    return (struct reader){bytes->data, bytes->length, false};
}

/* Copies `count` blocks, after an index by which the second finds one to be read. */
void put_indexed(struct bytes *bytes, int count, struct reader blocks);
struct reader get_indexed(struct reader indexed, int index);

int get_int(struct reader *reader);
/* An int from `least` to `most`; `least` on failure. */
int get_int_between(struct reader *reader, int least, int most);
/* The length of a list, which cannot exceed the number of fields that remain. */
int get_count(struct reader *reader);
const void *get_block(struct reader *reader, size_t *length);
/* Copies a block that must have exactly this length. */
void get_exactly(struct reader *reader, void *to, size_t length);
const char *get_text(struct reader *reader);
