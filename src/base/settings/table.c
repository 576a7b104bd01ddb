/* The declared settings, their values, and where each value came from. */
#include "base/error.h"
#include "base/memory.h"
#include "base/settings/internal.h"
#include "base/text.h"
#include "base/word.h"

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

static struct history histories[COUNT_OF(table)];

int settings_count(void) {
    return COUNT_OF(table);
}

const struct setting *settings_at(int index) {
    return &table[index];
}

static const struct setting *find_from(int first, const char *name) {
    for (const struct setting *setting = table + first; setting < table + COUNT_OF(table);
         setting++)
        if (strcasecmp(setting->name, name) == 0 ||
            word_choice(setting->open_mpi_names, word_of(name)) >= 0)
            return setting;
    return NULL;
}

const struct setting *settings_find(const char *name) {
    /* Every start looks up some by their own names, and Open MPI's are slow to search. */
    for (size_t index = 0; index < COUNT_OF(table); index++)
        if (strcmp(table[index].name, name) == 0) return &table[index];
    return find_from(0, name);
}

const struct history *setting_history(const struct setting *setting) {
    return &histories[setting - table];
}

const char *setting_source(const struct setting *setting) {
    const struct offer *winner = histories[setting - table].offers;
    return winner ? winner->source : "default";
}

/* Takes over the text. */
static void rewrite(struct offer *offer, char *text, const char *source) {
    free(offer->text);
    free(offer->source);
    offer->text = text;
    offer->source = source ? text_copy(source) : NULL;
}

void setting_derive(const struct setting *setting, const char *value, const char *source) {
    rewrite(&histories[setting - table].derived, text_copy(value), source);
}

/* There is one for each precedence, so a later line of a file replaces an earlier one. */
static struct offer *offer_at(struct history *history, int precedence) {
    struct offer **place = &history->offers;
    while (*place && (*place)->precedence < precedence) place = &(*place)->weaker;
    if (*place && (*place)->precedence == precedence) return *place;
    struct offer *offer = must_allocate(1, sizeof *offer, "settings");
    *offer = (struct offer){.precedence = precedence, .weaker = *place};
    return *place = offer;
}

/* A value that loses is still checked, so that a mistake does not wait for the day it wins. */
static int assign(const struct setting *setting, const char *name, const char *text,
                  const char *source, int precedence) {
    struct history *history = &histories[setting - table];
    bool wins = !history->offers || precedence <= history->offers->precedence;
    struct settings discarded;
    char *kept = text_copy(text);
    int status = setting_parse(setting, kept, wins ? &settings : &discarded);
    if (status == SL_SUCCESS) {
        rewrite(offer_at(history, precedence), kept, source);
        return SL_SUCCESS;
    }
    free(kept);
    return FAIL(status, "%s: bad value '%.200s' for %s: %s", source, text, name, error_detail());
}

int setting_assign(const struct setting *setting, const char *text, const char *source) {
    return assign(setting, setting->name, text, source, PRECEDENCE_PROGRAM);
}

/* Whether the setting chooses the files that are being read. */
static bool comes_too_late(const struct setting *setting, int precedence) {
    if (precedence < PRECEDENCE_TUNE_FILES) return false;
    return setting->offset == offsetof(struct settings, settings_files) ||
           (setting->offset == offsetof(struct settings, tune_files) &&
            precedence < PRECEDENCE_FILES);
}

int settings_offer(const char *name, const char *text, const char *source, int precedence) {
    const struct setting *setting = settings_find(name);
    if (!setting) unknown_name_note(name, source);
    if (setting && comes_too_late(setting, precedence))
        return FAIL(SL_ERR_ARG, "%s: %s can have no effect here; give it by --mca or as a variable",
                    source, name);
    int status = SL_SUCCESS;
    /* One of Open MPI's names may stand for several settings. */
    for (; setting && !status; setting = find_from((int)(setting - table) + 1, name))
        status = assign(setting, name, text, source, precedence);
    return status;
}

void settings_unload(void) {
    settings = settings_defaults;
    for (struct history *history = histories; history < histories + COUNT_OF(table); history++) {
        if (history->derived.text) rewrite(&history->derived, NULL, NULL);
        for (struct offer *offer; (offer = history->offers); free(offer)) {
            history->offers = offer->weaker;
            rewrite(offer, NULL, NULL);
        }
    }
    unknown_names_forget();
}
