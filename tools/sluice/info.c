/* `sluice info`: the settings that a job started from here would have. */
#include "base/error.h"
#include "base/settings.h"
#include "commands.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct description {
    char value[1024], initial[256], range[256];
};

static struct description describe(const struct setting *setting) {
    struct description text;
    setting_format(setting, &settings, text.value, sizeof text.value);
    setting_format(setting, &settings_defaults, text.initial, sizeof text.initial);
    setting_format_range(setting, text.range, sizeof text.range);
    return text;
}

static void print_plain(const struct setting *setting) {
    struct description text = describe(setting);
    printf("%s = %s  (%s)\n", setting->name, text.value, setting_source(setting));
    printf("    %s\n", setting->help);
    printf("    Takes %s. Default: %s.\n", text.range, *text.initial ? text.initial : "empty");
    if (*setting->open_mpi_names) printf("    Open MPI's names: %s\n", setting->open_mpi_names);
}

/* A row of the manual's table. */
static void print_row(const struct setting *setting) {
    struct description text = describe(setting);
    printf("| `%s` | %s | %s | %s | %s |\n", setting->name, text.initial, text.range, setting->help,
           setting->open_mpi_names);
}

static int refuse(const char *text) {
    warn_user("%s", text);
    return EXIT_USAGE;
}

int command_info(char **arguments) {
    void (*print)(const struct setting *) = print_plain;
    for (; *arguments && **arguments == '-'; arguments++) {
        if (strcmp(*arguments, "--markdown") == 0) {
            print = print_row;
            continue;
        }
        if (strcmp(*arguments, "--mca") != 0 || !arguments[1] || !arguments[2])
            return refuse("info takes the options --mca NAME VALUE and --markdown");
        if (settings_give_option(arguments[1], arguments[2])) return refuse(error_detail());
        arguments += 2;
    }
    if (settings_load_for_launcher()) return refuse(error_detail());
    for (char **name = arguments; *name; name++) {
        if (settings_find(*name)) continue;
        warn_user("no setting is called '%s'; `sluice info` lists them all", *name);
        return EXIT_USAGE;
    }

    if (print == print_row)
        puts("| Setting | Default | Values | Meaning | Open MPI's names |\n|---|---|---|---|---|");
    for (int i = 0; !*arguments && i < settings_count(); i++) print(settings_at(i));
    for (; *arguments; arguments++) print(settings_find(*arguments));
    return EXIT_SUCCESS;
}
