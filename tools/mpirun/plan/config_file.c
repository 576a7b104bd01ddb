#include "plan/config_file.h"

#include "base/constants.h"
#include "base/error.h"
#include "base/lines.h"
#include "plan/hosts.h"

#include <string.h>

/* Returns whether the next line continues this one. */
static bool add_words(struct words *words, char *line) {
    size_t length = strlen(line);
    bool continues = length && line[length - 1] == '\\';
    line[length - continues] = '\0';
    for (const char *word; (word = strsep(&line, " ")) && *word != '#';)
        if (*word) words_add(words, word);
    return continues;
}

int config_file_read(const char *path, int (*take)(void *state, char **words), void *state) {
    struct lines lines;
    struct words words = {0};
    int error = lines_open(&lines, path, PLAN_FILE_MEBIBYTES), programs = 0;
    for (bool more = true; more && !error;) {
        char *line = lines_next(&lines);
        more = line;
        if ((line && add_words(&words, line)) || !words.count) continue;
        if (take(state, words.items)) error = lines_blame(&lines);
        words = (struct words){0};
        programs++;
    }
    lines_close(&lines);
    return error || programs ? error : FAIL(SL_ERR_ARG, "%s names no program", path);
}
