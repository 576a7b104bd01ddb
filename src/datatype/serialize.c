/* A datatype's layout as bytes, for a peer of the same architecture. The form is 64-bit words:
 *
 *     basic type's handle or 0, lb, extent, the number of bodies
 *     each body, after those that it uses: item count, 1 if loops, then for each item
 *         a block (offset, bytes) or a loop (offset, count, stride, unit, body's number or 0)
 *     the outermost loop
 *
 * The reader rebuilds it through the same checked steps as the constructors. */
#include "base/error.h"
#include "base/memory.h"
#include "datatype/contents.h"

#include <stdlib.h>
#include <string.h>

enum { HEADER_WORDS = 4, BODY_WORDS = 2, BLOCK_WORDS = 2, LOOP_WORDS = 5 };

/* Numbers the bodies from 1, so that a shared one is written once, and counts their words. */
static void number_bodies(struct layout_body *body, size_t *bodies, size_t *words) {
    if (!body || body->number) return;
    for (size_t i = 0; body->loops && i < body->count; i++)
        number_bodies(body->loops[i].body, bodies, words);
    body->number = ++*bodies;
    *words += BODY_WORDS + body->count * (body->loops ? LOOP_WORDS : BLOCK_WORDS);
}

static void clear_numbers(struct layout_body *body) {
    if (!body || !body->number) return;
    body->number = 0;
    for (size_t i = 0; body->loops && i < body->count; i++) clear_numbers(body->loops[i].body);
}

static int64_t *write_loop(int64_t *word, const struct layout *loop) {
    *word++ = loop->offset;
    *word++ = loop->count;
    *word++ = loop->stride;
    *word++ = loop->unit;
    *word++ = loop->body ? (int64_t)loop->body->number : 0;
    return word;
}

static int64_t *write_bodies(int64_t *word, const struct layout_body *body, size_t *written) {
    if (!body || body->number <= *written) return word;
    for (size_t i = 0; body->loops && i < body->count; i++)
        word = write_bodies(word, body->loops[i].body, written);
    *word++ = (int64_t)body->count;
    *word++ = body->loops != NULL;
    for (size_t i = 0; i < body->count; i++) {
        struct layout item = layout_item(body, i);
        if (body->loops) {
            word = write_loop(word, &item);
        } else {
            *word++ = item.offset;
            *word++ = item.unit;
        }
    }
    ++*written;
    return word;
}

int datatype_serialize(const struct datatype *type, void **bytes, size_t *length) {
    size_t bodies = 0, written = 0, words = HEADER_WORDS + LOOP_WORDS;
    number_bodies(type->layout.body, &bodies, &words);
    *length = words * sizeof(int64_t);
    int64_t *word = *bytes = allocate_bytes(*length, "a datatype's description");
    if (word) {
        *word++ = type->basic ? type->basic->object.index : 0;
        *word++ = type->lb;
        *word++ = type->extent;
        *word++ = (int64_t)bodies;
        write_loop(write_bodies(word, type->layout.body, &written), &type->layout);
    }
    clear_numbers(type->layout.body);
    return *bytes ? SL_SUCCESS : SL_ERR_NO_MEM;
}

struct reader {
    const char *next;
    size_t words_left;
    bool malformed;
    struct shape *bodies;
    size_t body_count;
};

static int64_t read_word(struct reader *reader) {
    int64_t word = 0;
    if (!reader->words_left) {
        reader->malformed = true;
        return word;
    }
    memcpy(&word, reader->next, sizeof word);
    reader->next += sizeof word;
    reader->words_left--;
    return word;
}

static int64_t read_in_range(struct reader *reader, size_t highest) {
    int64_t word = read_word(reader);
    if ((size_t)word <= highest) return word;
    reader->malformed = true;
    return 0;
}

static struct shape read_item(struct reader *reader, bool is_loop) {
    int64_t offset = read_word(reader);
    int64_t count = is_loop ? read_in_range(reader, INT64_MAX) : 1;
    int64_t stride = is_loop ? read_word(reader) : 0;
    int64_t unit = read_in_range(reader, INT64_MAX);
    int64_t number = is_loop ? read_in_range(reader, reader->body_count) : 0;
    struct shape shape = number ? reader->bodies[number - 1] : shape_of(DATATYPE(BYTE), unit);
    shape.layout = layout_share(&shape.layout);
    if (shape.size != unit) reader->malformed = true;
    shape_repeat(&shape, count, stride);
    shape_shift(&shape, offset);
    return shape;
}

static struct shape read_body(struct reader *reader) {
    int64_t count = read_in_range(reader, reader->words_left / BLOCK_WORDS);
    bool loops = read_in_range(reader, 1);
    struct shape_list list = {0};
    while (count--) shape_list_add(&list, read_item(reader, loops), 0);
    return shape_list_finish(&list);
}

int datatype_deserialize(const void *bytes, size_t length, struct datatype **type) {
    struct reader reader = {.next = bytes, .words_left = length / sizeof(int64_t)};
    int64_t handle = read_word(&reader);
    int64_t lb = read_word(&reader);
    int64_t extent = read_word(&reader);
    size_t bodies = (size_t)read_in_range(&reader, reader.words_left / BODY_WORDS);
    reader.bodies = allocate(bodies, sizeof *reader.bodies, "a datatype's lists");
    if (!reader.bodies) return SL_ERR_NO_MEM;
    for (; reader.body_count < bodies; reader.body_count++)
        reader.bodies[reader.body_count] = read_body(&reader);
    struct shape shape = read_item(&reader, true);
    shape_resize(&shape, lb, extent);
    while (bodies--) layout_release(&reader.bodies[bodies].layout);
    free(reader.bodies);

    struct datatype *basic = datatype_predefined((uintptr_t)handle);
    bool basic_fits = !handle || (basic && basic->size && shape.size % basic->size == 0);
    if (shape.error == SL_ERR_NO_MEM) return shape.error;
    if (shape.error || reader.malformed || reader.words_left || length % sizeof(int64_t) ||
        !basic_fits) {
        layout_release(&shape.layout);
        return FAIL(SL_ERR_TYPE, "a datatype's description of %zu bytes is malformed", length);
    }
    return datatype_create_of_basic(shape, basic, NULL, type);
}
