/* Gathering settings from options, variables and files, in Open MPI's order of precedence. */
#include "base/error.h"
#include "base/prefix.h"
#include "base/settings/internal.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { VALUE_TEXT_MAX = 1024 };
enum precedence { OVERRIDE_FILE, OPTION, OWN_VARIABLE, OPEN_MPI_VARIABLE, FIRST_FILE };

#define OPTION_PREFIX "SLUICE_JOB_MCA_"

/* SLUICE_* variables that are not settings, by their first word. */
static const char OTHER_VARIABLES[] = "JOB TEST CC CXX FC";

static const char *after(const char *prefix, const char *text) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static int read_variable(const char *entry) {
    const char *name, *equals;
    enum precedence precedence;
    if ((name = after(OPTION_PREFIX, entry))) {
        precedence = OPTION;
    } else if ((name = after("SLUICE_", entry))) {
        precedence = OWN_VARIABLE;
        if (word_choice(OTHER_VARIABLES, (struct word){name, strcspn(name, "_=")}) >= 0)
            return SL_SUCCESS;
    } else if ((name = after("OMPI_MCA_", entry))) {
        precedence = OPEN_MPI_VARIABLE;
    } else {
        return SL_SUCCESS;
    }
    if (!(equals = strchr(name, '='))) return SL_SUCCESS;
    char *whole_name = text_printf("%.*s", (int)(equals - name), name);
    char *source = precedence == OPTION
                       ? text_printf("--mca %s", whole_name)
                       : text_printf("variable %.*s", (int)(equals - entry), entry);
    int status = settings_offer(whole_name, equals + 1, source, precedence);
    free(source);
    free(whole_name);
    return status;
}

static int read_if_present(const char *directory, const char *file, int precedence) {
    if (!directory) return SL_SUCCESS;
    char *path = text_printf("%s/%s", directory, file);
    int status = access(path, F_OK) == 0 ? settings_read_file(path, precedence) : SL_SUCCESS;
    free(path);
    return status;
}

static int read_usual_files(const char *prefix) {
    const char *home = getenv("HOME");
    const struct {
        const char *directory, *file;
    } places[] = {{home, ".sluice/settings.conf"},
                  {home, ".openmpi/mca-params.conf"},
                  {prefix, "etc/sluice.conf"},
                  {prefix, "etc/openmpi-mca-params.conf"}};
    int status = SL_SUCCESS;
    for (size_t i = 0; i < COUNT_OF(places) && status == SL_SUCCESS; i++)
        status = read_if_present(places[i].directory, places[i].file, FIRST_FILE + (int)i);
    return status;
}

static int read_named_files(void) {
    struct word rest = word_of(settings.settings_files), word;
    int status = SL_SUCCESS;
    for (int i = 0; status == SL_SUCCESS && word_next(&rest, ",:", &word); i++) {
        char *path = text_printf("%.*s", (int)word.length, word.start);
        status = settings_read_file(path, FIRST_FILE + i);
        free(path);
    }
    return status;
}

int settings_load(void) {
    settings_unload();
    const char *prefix = install_prefix();
    int status = read_if_present(prefix, "etc/openmpi-mca-params-override.conf", OVERRIDE_FILE);
    if (status == SL_SUCCESS)
        status = read_if_present(prefix, "etc/sluice-override.conf", OVERRIDE_FILE);
    for (char **entry = environ; entry && *entry && status == SL_SUCCESS; entry++)
        status = read_variable(*entry);
    if (status != SL_SUCCESS) return status;
    return *settings.settings_files ? read_named_files() : read_usual_files(prefix);
}

void settings_warn(void) {
    unknown_names_report();
    if (!*settings.show_settings) return;
    const struct setting *show = settings_find("show_settings");
    for (int i = 0; i < settings_count(); i++) {
        const struct setting *setting = settings_at(i);
        const char *source = setting_source(setting);
        bool changed = strcmp(source, "default") != 0;
        if (!subset_has(show, "all") && !(changed && subset_has(show, "changed"))) continue;
        char value[VALUE_TEXT_MAX];
        setting_format(setting, &settings, value, sizeof value);
        warn_user("%s = %s (%s)", setting->name, value, source);
    }
}

int settings_give_option(const char *name, const char *value) {
    if (!*name || strchr(name, '='))
        return FAIL(SL_ERR_ARG, "'%s' is not a setting's name; write --mca NAME VALUE", name);
    char *variable = text_printf(OPTION_PREFIX "%s", name);
    unsetenv(variable); /* Moves it to the end, so that the last option wins. */
    bool failed = setenv(variable, value, true) != 0;
    free(variable);
    return failed ? FAIL(SL_ERR_NO_MEM, "out of memory for --mca %s", name) : SL_SUCCESS;
}

int settings_load_for_launcher(void) {
    int status = settings_load();
    if (status != SL_SUCCESS) return status;
    unknown_names_report();
    unknown_names_mark_reported();
    return SL_SUCCESS;
}
