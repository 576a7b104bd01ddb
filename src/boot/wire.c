/* Fields are 32-bit ints, and blocks of bytes led by their length. */
#include "boot/wire.h"

#include <limits.h>
#include <string.h>

void put_int(struct bytes *bytes, int value) {
    bytes_append(bytes, &value, sizeof value);
}

void put_block(struct bytes *bytes, const void *data, size_t length) {
    put_int(bytes, (int)length);
    bytes_append(bytes, data, length);
}

void put_text(struct bytes *bytes, const char *text) {
    put_block(bytes, text, strlen(text) + 1);
}

static const char *take(struct reader *reader, size_t length) {
    reader->failed |= length > reader->length;
    if (reader->failed) return NULL;
    reader->data += length;
    reader->length -= length;
    return reader->data - length;
}

int get_int(struct reader *reader) {
    int value = 0;
    const char *field = take(reader, sizeof value);
    if (field) memcpy(&value, field, sizeof value);
    return value;
}

int get_int_between(struct reader *reader, int least, int most) {
    int value = get_int(reader);
    reader->failed |= value < least || value > most;
    return reader->failed ? least : value;
}

int get_count(struct reader *reader) {
    return get_int_between(reader, 0, (int)min_size(reader->length / sizeof(int), INT_MAX));
}

const void *get_block(struct reader *reader, size_t *length) {
    *length = (size_t)get_int_between(reader, 0, INT_MAX);
    const char *block = take(reader, *length);
    if (!block) *length = 0;
    return block ? block : "";
}

void get_exactly(struct reader *reader, void *to, size_t length) {
    size_t found;
    const void *block = get_block(reader, &found);
    reader->failed |= found != length;
    if (!reader->failed) memcpy(to, block, length);
}

const char *get_text(struct reader *reader) {
    size_t length;
    const char *text = get_block(reader, &length);
    reader->failed |= length == 0 || text[length - 1] != '\0';
    return reader->failed ? "" : text;
}

void put_indexed(struct bytes *bytes, int count, struct reader blocks) {
    struct reader rest = blocks;
    for (int index = 0; index < count; index++) {
        put_int(bytes, (int)((size_t)count * sizeof(int) + blocks.length - rest.length));
        get_block(&rest, &(size_t){0});
    }
    bytes_append(bytes, blocks.data, blocks.length - rest.length);
}

struct reader get_indexed(struct reader indexed, int index) {
    struct reader entry = indexed;
    take(&entry, (size_t)index * sizeof(int));
    take(&indexed, (size_t)get_int_between(&entry, 0, INT_MAX));
    indexed.failed |= entry.failed;
    return indexed;
}
