#include "base/settings/provenance.h"

#include "base/error.h"
#include "base/settings/internal.h"

#include <string.h>

/* Leaves room for the source in a line of warn_user. */
enum { SHOWN_VALUE_MAX = 2048 };

static enum source_kind kind_of(const struct offer *offer) {
    if (!offer) return SOURCE_DEFAULT;
    if (offer->precedence == PRECEDENCE_PROGRAM) return SOURCE_PROGRAM;
    if (offer->precedence < PRECEDENCE_OPTION) return SOURCE_OVERRIDE_FILE;
    if (offer->precedence == PRECEDENCE_OPTION) return SOURCE_OPTION;
    return offer->precedence < PRECEDENCE_TUNE_FILES ? SOURCE_VARIABLE : SOURCE_FILE;
}

void setting_trace(const struct setting *setting, struct provenance *provenance) {
    const struct history *history = setting_history(setting);
    const struct offer *winner = history->offers, *derived = &history->derived;
    *provenance = (struct provenance){.source = setting_source(setting),
                                      .kind = kind_of(winner),
                                      .overridden = winner ? winner->weaker : NULL};
    if (derived->text) {
        provenance->value = derived->text;
        provenance->source = derived->source;
        provenance->kind = strncmp(derived->source, "default:", 8) ? SOURCE_FILE : SOURCE_DEFAULT;
        provenance->is_derived = true;
    } else if (setting->type == SETTING_TYPE_TEXT || setting->type == SETTING_TYPE_SUBSET) {
        provenance->value = *(const char **)((char *)&settings + setting->offset);
    } else {
        setting_format(setting, &settings, provenance->spelling, sizeof provenance->spelling);
        provenance->value = provenance->spelling;
    }
}

static bool is_shown(enum source_kind kind) {
    static const char *const words[] = {
        [SOURCE_DEFAULT] = "default", [SOURCE_PROGRAM] = "api",     [SOURCE_OVERRIDE_FILE] = "file",
        [SOURCE_OPTION] = "enviro",   [SOURCE_VARIABLE] = "enviro", [SOURCE_FILE] = "file"};
    bool listed = settings_subset_has("show_settings", words[kind]);
    if (strchr(settings.show_settings, '^')) return listed;
    return listed || settings_subset_has("show_settings", "all") ||
           (kind != SOURCE_DEFAULT && settings_subset_has("show_settings", "changed"));
}

void settings_show(void) {
    for (int i = 0; *settings.show_settings && i < settings_count(); i++) {
        const struct setting *setting = settings_at(i);
        struct provenance shown;
        setting_trace(setting, &shown);
        if (!is_shown(shown.kind)) continue;
        const char *names = setting->open_mpi_names;
        warn_user("%s = %.*s%s (%s)%s%s", setting->name, SHOWN_VALUE_MAX, shown.value,
                  strlen(shown.value) > SHOWN_VALUE_MAX ? "..." : "", shown.source,
                  *names ? "; also called " : "", names);
    }
}
