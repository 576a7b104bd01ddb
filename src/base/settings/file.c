/* Reading a file of settings. As in Open MPI, any may hold `name = value` lines and the flags of
 * a tune file. */
#include "base/bytes.h"
#include "base/error.h"
#include "base/ini.h"
#include "base/settings/internal.h"
#include "base/text.h"
#include "base/word.h"

#include <stdlib.h>
#include <string.h>

struct bytes *settings_variables;

/* Cuts off a word, in which quotes keep spaces and nothing is expanded. NULL if there is none, or
 * a quote is not closed. */
static const char *cut_word(char **rest) {
    char *word = *rest + strspn(*rest, " "), *next = word, *kept = word, quote = 0;
    if (!*word) return NULL;
    for (; *next && (quote || *next != ' '); next++) {
        if (quote ? *next == quote : *next == '"' || *next == '\'')
            quote = quote ? '\0' : *next;
        else
            *kept++ = *next;
    }
    *rest = next + (*next != '\0');
    *kept = '\0';
    return quote ? NULL : word;
}

static int take_flag(char **rest, const char *source, int precedence) {
    const char *flag = cut_word(rest), *name = flag ? cut_word(rest) : NULL, *value;
    if (name && word_choice("-x --x", word_of(flag)) >= 0 && *name && *name != '=') {
        if (settings_variables) bytes_append(settings_variables, name, strlen(name) + 1);
        return SL_SUCCESS;
    }
    if (name && word_choice("-mca --mca", word_of(flag)) >= 0 && (value = cut_word(rest)))
        return settings_offer(name, value, source, precedence);
    return FAIL(SL_ERR_ARG,
                "%s: expected '--mca NAME VALUE' or '-x NAME[=VALUE]', with any quotes closed, at "
                "'%.80s'",
                source, flag ? flag : "");
}

static int take_flags(void *precedence, const struct ini_pair *line) {
    char *copy = text_copy(line->value);
    int status = SL_SUCCESS;
    for (char *rest = copy; *rest && !status;)
        status = take_flag(&rest, line->source, *(int *)precedence);
    free(copy);
    return status;
}

static int take_pair(void *precedence, const struct ini_pair *pair) {
    /* A line may have been copied from a shell script. */
    static const char *const variable_prefixes[] = {"OMPI_MCA_", "SLUICE_"};
    const char *name = pair->name;
    for (size_t i = 0; i < COUNT_OF(variable_prefixes); i++) {
        size_t length = strlen(variable_prefixes[i]);
        if (!strncasecmp(name, variable_prefixes[i], length)) name += length;
    }
    return settings_offer(name, pair->value, pair->source, *(int *)precedence);
}

int settings_read_file(const char *path, int precedence) {
    return ini_read(path, take_pair, take_flags, &precedence);
}
