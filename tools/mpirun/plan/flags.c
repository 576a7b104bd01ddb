/* Finds rows in the table of flags, and prints it. */
#include "plan/flags.h"

#include "base/word.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum fit { NO_FIT, SHORTENED, BY_NAME, BY_VALUE };

static enum fit fit_of(struct word known, const char *name, const char *value) {
    size_t length = strlen(name), own = strcspn(known.start, " =");
    bool is_keyword = strchr(name, ':') && name[length - 1] != ':';
    if (length > own || (is_keyword ? strncasecmp : strncmp)(known.start, name, length))
        return NO_FIT;
    if (length < own && !is_keyword) return NO_FIT;
    if (own == known.length) return length == own ? BY_NAME : SHORTENED;
    size_t rest = known.length - own - 1;
    bool same = value && strlen(value) == rest && !strncasecmp(known.start + own + 1, value, rest);
    return same ? BY_VALUE : NO_FIT;
}

/* -s and -d mean different things in different launchers, and only one takes such a value. */
const struct flag *flag_find(const struct flag *table, const char *name, const char *value) {
    bool has_count =
        value && (isdigit((unsigned char)*value) || word_choice("all none", word_of(value)) >= 0);
    const struct flag *best = NULL;
    enum fit best_fit = NO_FIT;
    for (const struct flag *flag = table; flag->names; flag++) {
        if (!strchr(flag->names, *name)) continue;
        for (struct word rest = word_of(flag->names), known; word_next(&rest, " ", &known);) {
            enum fit fit = *known.start == *name ? fit_of(known, name, value) : NO_FIT;
            bool is_twin = fit == BY_NAME && fit == best_fit && !*flag->values != has_count;
            if (fit <= best_fit && !is_twin) continue;
            best = flag;
            best_fit = fit;
        }
    }
    return best;
}

/* Returns the columns used. */
static int print_names(const struct flag *flag, bool are_flags, const char *quote) {
    int used = 0;
    for (struct word rest = word_of(flag->names), name; word_next(&rest, " ", &name);) {
        const char *dashes = !are_flags ? "" : strcspn(name.start, " =:") > 2 ? "--" : "-";
        used += printf("%s%s%s", used ? ", " : "", quote, dashes) + (int)name.length;
        bool has_value = memchr(name.start, '=', name.length);
        char parting = !are_flags || memchr(name.start, ':', name.length) ? '=' : ' ';
        for (size_t i = 0; i < name.length; i++)
            putchar(name.start[i] == ':' ? ' ' : name.start[i] == '=' ? parting : name.start[i]);
        if (!rest.length && *flag->values && !has_value) {
            putchar(parting);
            for (const char *c = flag->values; *c; c++, used++)
                printf("%s%c", *c == '|' && *quote ? "\\" : "", *c);
            used++;
        }
        printf("%s", quote);
    }
    return used;
}

/* The manual page and bash completion are made from this. */
void flags_print_help(void) {
    enum { HELP_COLUMN = 30 };
    puts("Usage: mpirun [FLAG]... PROGRAM [ARGUMENT]... [: [FLAG]... PROGRAM [ARGUMENT]...]...\n"
         "Starts an MPI job, on this host or on several. With --check, it finds the mistakes.");
    for (const struct flag *flag = flags; flag->names; flag++) {
        if (flag->action == HEADING) printf("\n%s:\n", flag->text);
        if (flag->action >= SAME_AS || flag->action == KEYWORDS || strchr(flag->names, ':'))
            continue;
        printf("  ");
        int used = print_names(flag, true, "");
        bool fits = used + 2 <= HELP_COLUMN;
        printf("%s%*s%s\n", fits ? "" : "\n  ", HELP_COLUMN - (fits ? used : 0), "", flag->text);
    }
    puts("\nAny flag may have one dash or two. Those of Open MPI, MPICH, Intel MPI and PALS work.\n"
         "`man mpirun` has them all, with examples, and `sluice info` lists the settings.");
    exit(EXIT_SUCCESS);
}

static void print_rows(const struct flag *table) {
    for (const struct flag *flag = table; flag->names; flag++) {
        if (flag->action == HEADING) {
            printf("\n## %s\n\n| Written | Effect |\n|---|---|\n", flag->text);
            continue;
        }
        printf("| ");
        print_names(flag, table == flags, "`");
        if (flag->action == SAME_AS)
            printf(" | As `%s` |\n", flag->text);
        else if (flag->action > SAME_AS)
            printf(" | %s: %s |\n", flag->action == REFUSED ? "Refused" : "None", flag->text);
        else
            printf(" | %c%s |\n", toupper(*flag->text), flag->text + 1);
    }
}

void flags_print_page(void) {
    print_rows(flags);
    print_rows(flag_defaults);
    exit(EXIT_SUCCESS);
}
