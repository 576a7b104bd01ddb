/* `sluice info`: the settings and transports that a job started from here would have. */
#include "base/error.h"
#include "base/prefix.h"
#include "base/settings/provenance.h"
#include "base/word.h"
#include "commands.h"
#include "memory/gpu.h"
#include "transports.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum style { BRIEF, FULL, MARKDOWN, NAMES };

struct declaration {
    char initial[256], range[256];
};

static struct declaration declaration_of(const struct setting *setting) {
    struct declaration text;
    setting_format(setting, &settings_defaults, text.initial, sizeof text.initial);
    setting_format_range(setting, text.range, sizeof text.range);
    return text;
}

static void print_value(const struct setting *setting, const char *indent) {
    struct provenance now;
    setting_trace(setting, &now);
    printf("%s%s = %s  (%s)\n", indent, setting->name, *now.value ? now.value : "\"\"", now.source);
    for (const struct offer *offer = now.overridden; offer; offer = offer->weaker)
        printf("%s    Overrides %s  (%s)\n", indent, *offer->text ? offer->text : "\"\"",
               offer->source);
}

static void print_in_full(const struct setting *setting) {
    struct declaration text = declaration_of(setting);
    print_value(setting, "");
    printf("    %s\n", setting->help);
    printf("    Takes %s. Default: %s.\n", text.range, *text.initial ? text.initial : "empty");
    if (*setting->open_mpi_names) printf("    Open MPI's names: %s\n", setting->open_mpi_names);
}

static void print_manual_table(void) {
    puts("| Setting | Default | Values | Meaning | Open MPI's names |\n|---|---|---|---|---|");
    for (int i = 0; i < settings_count(); i++) {
        const struct setting *setting = settings_at(i);
        struct declaration text = declaration_of(setting);
        printf("| `%s` | %s | %s | %s | %s |\n", setting->name, text.initial, text.range,
               setting->help, setting->open_mpi_names);
    }
}

static void print_names(void) {
    for (int i = 0; i < settings_count(); i++) {
        puts(settings_at(i)->name);
        struct word rest = word_of(settings_at(i)->open_mpi_names), name;
        while (word_next(&rest, " ", &name)) printf("%.*s\n", (int)name.length, name.start);
    }
}

/* Those with this name, or else those with it in a name. */
static int print_matches(const char *word) {
    bool exact = settings_find(word), found = false;
    for (int i = 0; i < settings_count(); i++) {
        const struct setting *setting = settings_at(i);
        const char *names = setting->open_mpi_names;
        if (exact ? strcasecmp(setting->name, word) && word_choice(names, word_of(word)) < 0
                  : !strcasestr(setting->name, word) && !strcasestr(names, word))
            continue;
        print_in_full(setting);
        found = true;
    }
    if (found) return SL_SUCCESS;
    return FAIL(SL_ERR_ARG, "no setting is called '%s'; `sluice info` lists them all", word);
}

static void print_section(const char *title, bool defaults, enum style style) {
    for (int i = 0; i < settings_count(); i++) {
        struct provenance now;
        setting_trace(settings_at(i), &now);
        if ((now.kind == SOURCE_DEFAULT) != defaults) continue;
        if (title) printf("\n%s\n", title);
        title = NULL;
        if (style == FULL)
            print_in_full(settings_at(i));
        else
            print_value(settings_at(i), "  ");
    }
}

static void print_unused_names(void) {
    const char *name, *source;
    for (size_t i = 0; (name = settings_unused_name(i, &source)); i++)
        printf("%s  %s  (%s)\n", i ? "" : "\nGiven, but of no effect in Sluice\n", name, source);
}

static void print_gpus(void) {
    static const char *const names[] = {[GPU_CUDA] = "CUDA", [GPU_ROCM] = "ROCm"};
    printf("\nGPU memory\n");
    for (int vendor = 0; vendor < GPU_VENDORS; vendor++) {
        const char *sign = gpu_find_driver(vendor);
        printf("  %s  %s%s\n", names[vendor],
               sign                                      ? "a driver was found, by "
               : settings.gpu_support == GPU_SUPPORT_OFF ? "turned off by gpu_support"
                                                         : "no driver was found",
               sign ? sign : "");
    }
}

static int describe_job(struct job_shape *shape, enum style style, char **words) {
    const struct forecast *forecast;
    int error = forecast_make(shape, &forecast);
    if (error || *words) {
        for (; *words && !error; words++) error = print_matches(*words);
        return error;
    }
    printf("Sluice " SLUICE_VERSION " in %s\n\n",
           install_prefix() ? install_prefix() : "no prefix");
    error = print_transports(shape, forecast);
    if (error) return error;
    print_gpus();
    print_section("Settings from options, variables and files", false, style);
    print_unused_names();
    print_section("Defaults", true, style);
    return SL_SUCCESS;
}

int command_info(char **arguments) {
    struct job_shape shape = shape_of_this_shell();
    int style = BRIEF, error = SL_SUCCESS;
    char **words = arguments, **end = words; /* Gathered at the front. */
    while (*arguments && !error) {
        int chosen = word_choice("--brief --verbose --markdown --names", word_of(*arguments));
        if (chosen >= 0) {
            style = chosen;
            arguments++;
        } else if (**arguments == '-') {
            error = shape_take_option(&shape, &arguments);
        } else {
            *end++ = *arguments++;
        }
    }
    *end = NULL;
    if (!error && style == MARKDOWN) print_manual_table();
    if (!error && style == NAMES) print_names();
    if (!error && style <= FULL) error = describe_job(&shape, style, words);
    if (!error) return EXIT_SUCCESS;
    fflush(stdout);
    warn_user("%s", error_detail());
    return EXIT_USAGE;
}
