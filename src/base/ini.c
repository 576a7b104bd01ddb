/* inih parses the head of each line. A value may be longer than inih's buffer, so it is taken from
 * the line itself. */
#include "base/ini.h"

#include "base/error.h"
#include "base/lines.h"
#include "base/text.h"

#include <ini.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FILE_MAX_MEBIBYTES = 1 };

struct reading {
    struct lines lines;
    char *line;
    const char *head; /* inih's copy of it. */
    ini_taker *take, *take_flags;
    void *context;
    const char *section;
    int section_line, status;
};

static bool is_quote(char byte) {
    return byte == '"' || byte == '\'';
}

/* A comment starts a line or follows a space, outside quotes. */
static void drop_comment(char *line) {
    char *end = line;
    if (!strncmp(line, "//", 2)) *line = '\0';
    for (; *end; end++) {
        bool after_space = end == line || end[-1] == ' ';
        if (after_space && (*end == '#' || *end == ';')) break;
        char *closing =
            is_quote(*end) && (after_space || end[-1] == '=') ? strchr(end + 1, *end) : NULL;
        if (closing) end = closing;
    }
    while (end > line && end[-1] == ' ') end--;
    *end = '\0';
}

static void hand_over(struct reading *reading, ini_taker *take, struct ini_pair pair) {
    char *source = text_format("%s:%d", reading->lines.path, reading->lines.number);
    pair.source = source;
    pair.section = reading->section;
    pair.section_line = reading->section_line;
    reading->status = take(reading->context, &pair);
    free(source);
}

static int refuse(struct reading *reading, const char *cause) {
    error_record("%s: %.80s", cause, reading->line);
    reading->status = lines_blame(&reading->lines);
    return true;
}

/* Leaves the line empty, since inih would cut a long label short. */
static void take_section(struct reading *reading, char *line) {
    char *last = line + strlen(line) - 1;
    if (*last != ']') refuse(reading, "expected '[label]' alone on its line");
    *line = *last = '\0';
    reading->section = line + 1;
    reading->section_line = reading->lines.number;
}

static char *give_head(char *head, int room, void *context) {
    struct reading *reading = context;
    char *line = reading->line = reading->status ? NULL : lines_next(&reading->lines);
    if (!line) return NULL;
    drop_comment(line);
    if (*line == '[') {
        take_section(reading, line);
    } else if (*line == '-' && reading->take_flags) {
        hand_over(reading, reading->take_flags, (struct ini_pair){.value = line});
        *line = '\0';
    } else if (*line && strcspn(line, "=:") >= min_size(strlen(line), (size_t)room - 2)) {
        refuse(reading, "expected 'name = value'");
    }
    snprintf(head, (size_t)room - 1, "%s", line);
    reading->head = head;
    return reading->status ? NULL : head;
}

static int take_pair(void *context, const char *section, const char *name, const char *head_value) {
    struct reading *reading = context;
    (void)section;
    if (!*name || strchr(name, ' ')) return refuse(reading, "expected 'name = value'");
    char *value = reading->line + (head_value - reading->head);
    value += strspn(value, " ");
    char *closing = is_quote(*value) ? strchr(value + 1, *value) : NULL;
    if (is_quote(*value) && !closing) return refuse(reading, "the quote is never closed");
    if (closing && !closing[1]) {
        *closing = '\0';
        value++;
    }
    hand_over(reading, reading->take, (struct ini_pair){.name = name, .value = value});
    return true;
}

int ini_read(const char *path, ini_taker *take, ini_taker *take_flags, void *context) {
    struct reading reading = {
        .section = "", .take = take, .take_flags = take_flags, .context = context};
    int error = lines_open(&reading.lines, path, FILE_MAX_MEBIBYTES);
    if (error) return error;
    int bad_line = ini_parse_stream(give_head, &reading, take_pair, &reading);
    lines_close(&reading.lines);
    if (!bad_line) return reading.status;
    return FAIL(SL_ERR_ARG, "%s:%d: expected 'name = value'", path, bad_line);
}
