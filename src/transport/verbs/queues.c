#include "transport/verbs/queues.h"

#include "base/error.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIZE, COUNT, LOW, WINDOW, RESERVE, SENDS = WINDOW, INITIAL, LIMIT, FIELDS_MAX };
enum { EMPTY = -1, DEFAULT_COUNT = 256, PER_PEER_SENDS = 64 };
enum { SIZE_LIMIT = 1 << 30, COUNT_LIMIT = 1 << 24, PER_PEER_COUNT_LIMIT = UINT16_MAX };

static const char BLANKS[] = " \t\r\n";
static const char *const PER_PEER_FIELDS[FIELDS_MAX] = {"size", "num", "low", "window", "reserve"};
static const char *const SHARED_FIELDS[FIELDS_MAX] = {"size",      "num",     "low",
                                                      "max_sends", "initial", "limit"};

/* Reads up to the next colon. */
static int read_fields(const char *text, enum queue_type type, long fields[FIELDS_MAX]) {
    const char *const *names = type == QUEUE_PER_PEER ? PER_PEER_FIELDS : SHARED_FIELDS;
    int most = type == QUEUE_PER_PEER ? RESERVE + 1 : FIELDS_MAX, count = 0;
    for (int index = 0; index < FIELDS_MAX; index++) fields[index] = EMPTY;
    for (; *text == ',' && count < most; count++) {
        const char *field = text + 1 + strspn(text + 1, BLANKS);
        text = field + strcspn(field, ",:");
        if (field == text) continue;
        char *end;
        long largest = count == SIZE            ? SIZE_LIMIT
                       : type == QUEUE_PER_PEER ? PER_PEER_COUNT_LIMIT
                                                : COUNT_LIMIT;
        long least = count <= COUNT;
        fields[count] = strtol(field, &end, 10);
        if (end == field || end + strspn(end, BLANKS) != text || fields[count] < least ||
            fields[count] > largest)
            return FAIL(SL_ERR_ARG, "%s is '%.*s', and must be a decimal number from %ld to %ld",
                        names[count], (int)min_size((size_t)(text - field), 40), field, least,
                        largest);
    }
    if (*text == ',' || count <= COUNT)
        return FAIL(SL_ERR_ARG, "%c takes 2 to %d numbers: size, num, low, %s", type, most,
                    type == QUEUE_PER_PEER ? "window and reserve" : "max_sends, initial and limit");
    if (fields[SIZE] == EMPTY) return FAIL(SL_ERR_ARG, "size is empty, and has no default");
    return SL_SUCCESS;
}

static uint32_t or_default(long field, uint32_t otherwise) {
    return field != EMPTY ? (uint32_t)field : otherwise ? otherwise : 1;
}

/* A derived value keeps to the range of a written one. */
static uint32_t per_peer_count(uint32_t wanted) {
    return (uint32_t)min_size(wanted, PER_PEER_COUNT_LIMIT);
}

static int parse_queue(const char *text, struct queue *queue) {
    text += strspn(text, BLANKS);
    int letter = toupper((unsigned char)*text);
    const char *rest = letter ? text + 1 + strspn(text + 1, BLANKS) : text;
    if (!letter || !strchr("PSX", letter) || !strchr(",:", *rest))
        return FAIL(SL_ERR_ARG, "the type must be P, S or X, followed by a comma");
    long fields[FIELDS_MAX];
    int error = read_fields(rest, (enum queue_type)letter, fields);
    if (error) return error;
    uint32_t count = or_default(fields[COUNT], DEFAULT_COUNT);
    *queue = (struct queue){.type = (enum queue_type)letter,
                            .size = (uint32_t)fields[SIZE],
                            .count = count,
                            .low = or_default(fields[LOW], count - count / 4)};
    if (queue->low >= count)
        return FAIL(SL_ERR_ARG, "low is %u, and must be less than num (%u)", queue->low, count);
    if (letter == QUEUE_PER_PEER) {
        queue->window = or_default(fields[WINDOW], per_peer_count(2 * (count - queue->low)));
        if (!queue->window) return FAIL(SL_ERR_ARG, "window is 0, and must be at least 1");
        queue->reserve = or_default(fields[RESERVE], per_peer_count(2 * count / queue->window));
        queue->sends = (uint32_t)min_size(count, PER_PEER_SENDS);
        return SL_SUCCESS;
    }
    queue->sends = or_default(fields[SENDS], queue->low / 4);
    queue->initial = or_default(fields[INITIAL], count / 4);
    queue->limit = or_default(fields[LIMIT], (queue->initial - queue->initial / 4) / 4);
    if (!queue->sends) return FAIL(SL_ERR_ARG, "max_sends is 0, and must be at least 1");
    if (!queue->initial || queue->initial > count)
        return FAIL(SL_ERR_ARG, "initial is %u, and must be from 1 to num (%u)", queue->initial,
                    count);
    if (queue->limit > count)
        return FAIL(SL_ERR_ARG, "limit is %u, and must be at most num (%u)", queue->limit, count);
    return SL_SUCCESS;
}

static int check_order(const struct queue *before, const struct queue *queue) {
    if ((before->type == QUEUE_XRC) != (queue->type == QUEUE_XRC))
        return FAIL(SL_ERR_ARG, "X queues cannot be mixed with P or S");
    if (queue->size < before->size)
        return FAIL(SL_ERR_ARG, "size is %u, and sizes must rise (the one before is %u)",
                    queue->size, before->size);
    return SL_SUCCESS;
}

int queues_parse(const char *text, struct queues *queues) {
    for (queues->count = 0;; text++) {
        if (queues->count == QUEUES_MAX)
            return FAIL(SL_ERR_ARG, "there may be at most %d queues", QUEUES_MAX);
        struct queue *queue = &queues->at[queues->count++];
        size_t length = strcspn(text, ":");
        if (parse_queue(text, queue) || (queues->count > 1 && check_order(queue - 1, queue)))
            return FAIL(SL_ERR_ARG, "queue %d, '%.*s': %s", queues->count,
                        (int)min_size(length, 80), text, error_detail());
        text += length;
        if (!*text) return SL_SUCCESS;
    }
}

void queues_format(const struct queues *queues, char text[QUEUES_TEXT]) {
    size_t used = 0;
    for (const struct queue *queue = queues->at; queue < queues->at + queues->count; queue++) {
        bool per_peer = queue->type == QUEUE_PER_PEER;
        used += (size_t)snprintf(text + used, QUEUES_TEXT - used, "%s%c,%u,%u,%u,%u,%u",
                                 used ? ":" : "", queue->type, queue->size, queue->count,
                                 queue->low, per_peer ? queue->window : queue->sends,
                                 per_peer ? queue->reserve : queue->initial);
        if (!per_peer)
            used += (size_t)snprintf(text + used, QUEUES_TEXT - used, ",%u", queue->limit);
    }
}
