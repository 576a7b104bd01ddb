#include "base/ini.h"

#include "base/error.h"
#include "base/settings/internal.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <stdlib.h>
#include <string.h>

struct reading {
    FILE *file;
    const char *path;
    int (*take)(void *context, const struct ini_pair *pair);
    void *context;
    int line, section_line, status;
};

/* Gives inih a line in Open MPI's dialect, where indenting means nothing and # starts a comment
 * after any blank. Counts the lines too, since inih does not tell its handler. */
static char *read_line(char *line, int room, void *context) {
    struct reading *reading = context;
    int length = 0, byte = getc(reading->file);
    if (byte == EOF || reading->status != SL_SUCCESS) return NULL;
    reading->line++;
    bool in_comment = false;
    for (; byte != EOF && byte != '\n'; byte = getc(reading->file)) {
        if (byte == '\0') {
            reading->status = FAIL(SL_ERR_ARG, "%s:%d: this is not plain text; save it as UTF-8",
                                   reading->path, reading->line);
            return NULL;
        }
        if (byte == '\r') {
            byte = getc(reading->file);
            if (byte != '\n') ungetc(byte, reading->file);
            break;
        }
        /* A no-break space, as pasted from a web page. */
        if (byte == 0xa0 && !in_comment && length > 0 && line[length - 1] == '\xc2') {
            length--;
            byte = ' ';
        }
        bool after_blank = length == 0 || isspace((unsigned char)line[length - 1]);
        in_comment |= byte == '#' && after_blank;
        if (in_comment || (isspace(byte) && length == 0)) continue;
        if (length == room - 1) {
            reading->status = FAIL(SL_ERR_ARG, "%s:%d: the line is longer than %d characters",
                                   reading->path, reading->line, room - 1);
            return NULL;
        }
        line[length++] = (char)byte;
    }
    line[length] = '\0';
    if (*line == '[') reading->section_line = reading->line;
    return line;
}

static int take_pair(void *context, const char *section, const char *name, const char *value) {
    struct reading *reading = context;
    int length = (int)strlen(value);
    int quoted = length >= 2 && (*value == '"' || *value == '\'') && value[length - 1] == *value;
    char *text = text_printf("%.*s", length - 2 * quoted, value + quoted);
    char *source = text_printf("%s:%d", reading->path, reading->line);
    reading->status = reading->take(
        reading->context, &(struct ini_pair){section, name, text, source, reading->section_line});
    free(source);
    free(text);
    return true;
}

int ini_read(const char *path, int (*take)(void *context, const struct ini_pair *pair),
             void *context) {
    struct reading reading = {
        .file = fopen(path, "re"), .path = path, .take = take, .context = context};
    int bad_line = reading.file ? ini_parse_stream(read_line, &reading, take_pair, &reading) : 0;
    if (!reading.file || ferror(reading.file))
        reading.status =
            FAIL(SL_ERR_ARG, "cannot read settings from %s: %s", path, strerror(errno));
    else if (bad_line)
        reading.status = FAIL(SL_ERR_ARG, "%s:%d: expected 'name = value'", path, bad_line);
    if (reading.file) fclose(reading.file);
    return reading.status;
}
