/* The declared settings, their values, and where each value came from. */
#include "base/error.h"
#include "base/settings/internal.h"

#include <stdlib.h>
#include <string.h>

#define DESCRIBE(field, kind, names, text, ...)  \
    {.name = #field,                             \
     .type = SETTING_TYPE_##kind,                \
     .offset = offsetof(struct settings, field), \
     .open_mpi_names = (names),                  \
     .help = (text),                             \
     __VA_ARGS__},

static const struct setting table[] = {
#define SETTING_BYTES(name, initial, low, high, names, help) \
    DESCRIBE(name, BYTES, names, help, .minimum = (low), .maximum = (high), .unit = "bytes")
#define SETTING_NUMBER(name, initial, low, high, measure, names, help) \
    DESCRIBE(name, NUMBER, names, help, .minimum = (low), .maximum = (high), .unit = (measure))
#define SETTING_SWITCH(name, initial, names, help) \
    DESCRIBE(name, SWITCH, names, help, .choices = SWITCH_WORDS)
#define SETTING_CHOICE(name, initial, words, names, help) \
    DESCRIBE(name, CHOICE, names, help, .choices = (words))
#define SETTING_SUBSET(name, words, names, help) \
    DESCRIBE(name, SUBSET, names, help, .choices = (words))
#define SETTING_TEXT(name, initial, names, help) DESCRIBE(name, TEXT, names, help, .choices = NULL)
#define SWITCH_WORDS "off/0/false/no/disabled/f/n on/1/true/yes/enabled/t/y"
#include "base/settings/all.def"
};

struct settings settings = {
#include "base/settings/defaults.h"
};

const struct settings settings_defaults = {
#include "base/settings/defaults.h"
};

static struct origin {
    char *source; /* NULL for a default. */
    char *text;
    int precedence;
} origins[COUNT_OF(table)];

int settings_count(void) {
    return COUNT_OF(table);
}

const struct setting *settings_at(int index) {
    return &table[index];
}

static const struct setting *find_from(const struct setting *first, const char *name) {
    for (const struct setting *setting = first; setting < table + COUNT_OF(table); setting++)
        if (strcasecmp(setting->name, name) == 0 ||
            word_choice(setting->open_mpi_names, word_of(name)) >= 0)
            return setting;
    return NULL;
}

const struct setting *settings_find(const char *name) {
    return find_from(table, name);
}

const char *setting_source(const struct setting *setting) {
    const char *source = origins[setting - table].source;
    return source ? source : "default";
}

static void forget(struct origin *origin) {
    free(origin->source);
    free(origin->text);
    *origin = (struct origin){0};
}

/* A value that loses is still checked, so that a mistake does not wait for the day it wins. */
static int assign(const struct setting *setting, const char *name, const char *text,
                  const char *source, int precedence) {
    struct origin *origin = &origins[setting - table];
    bool wins = !origin->source || precedence <= origin->precedence;
    struct settings discarded;
    char *kept = text_printf("%s", text);
    int status = setting_parse(setting, kept, wins ? &settings : &discarded);
    if (status == SL_SUCCESS && wins) {
        forget(origin);
        *origin = (struct origin){text_printf("%s", source), kept, precedence};
        return SL_SUCCESS;
    }
    free(kept);
    if (status == SL_SUCCESS) return SL_SUCCESS;
    return FAIL(status, "%s: bad value '%.200s' for %s: %s", source, text, name, error_detail());
}

int setting_assign(const struct setting *setting, const char *text, const char *source) {
    return assign(setting, setting->name, text, source, -1);
}

int settings_offer(const char *name, const char *text, const char *source, int precedence) {
    const struct setting *setting = settings_find(name);
    if (!setting) unknown_name_note(name, source);
    int status = SL_SUCCESS;
    /* One of Open MPI's names may stand for several settings. */
    for (; setting && status == SL_SUCCESS; setting = find_from(setting + 1, name))
        status = assign(setting, name, text, source, precedence);
    return status;
}

void settings_unload(void) {
    settings = settings_defaults;
    for (size_t i = 0; i < COUNT_OF(origins); i++) forget(&origins[i]);
    unknown_names_forget();
}
