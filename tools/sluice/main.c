/* The `sluice` tool: picks the command. */
#include "base/error.h"
#include "commands.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct command {
    const char *name, *arguments, *help;
    int (*run)(char **arguments);
} commands[] = {
    {"info", "[--mca NAME VALUE]... [--markdown] [SETTING]...",
     "Shows settings, their values and where each value came from.", command_info},
    {"plan", "--ranks N [--hosts H] [--locked-memory KIB] [--mca NAME VALUE]...",
     "Shows the connections, queue pairs and registered memory that a job would need.",
     command_plan},
    {"run", "PROGRAM [ARGUMENT]...",
     "Runs a program built for Open MPI or MPICH on Sluice, as under srun.", command_run},
};

static void describe(const struct command *command, FILE *stream) {
    fprintf(stream, "  sluice %s %s\n      %s\n", command->name, command->arguments, command->help);
}

static void print_usage(FILE *stream) {
    fputs("Usage:\n", stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++) describe(&commands[i], stream);
    fputs("  sluice --version\n", stream);
}

static bool asks_for_help(const char *word) {
    return word && (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0);
}

int main(int argc, char **argv) {
    const char *name = argc > 1 ? argv[1] : "";
    for (const struct command *each = commands; each < commands + COUNT_OF(commands); each++) {
        if (strcmp(name, each->name) != 0) continue;
        if (!asks_for_help(argv[2])) return each->run(argv + 2);
        describe(each, stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(name, "--version") == 0) {
        puts("Sluice " SLUICE_VERSION);
        return EXIT_SUCCESS;
    }
    if (asks_for_help(name)) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (*name) warn_user("unknown command '%s'", name);
    print_usage(stderr);
    return EXIT_USAGE;
}
