/* Reads the flags. Every flag may have one dash or two. */
#include "plan/options.h"

#include "base/environment.h"
#include "base/error.h"
#include "boot/protocol.h"
#include "messages.h"
#include "plan/config_file.h"
#include "settings/launcher.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum action {
    RANKS,
    WORDS,
    CONFIG_FILE,
    DIRECTORY,
    SEARCH_PATH,
    INITIAL_HANDLER,
    EXPORT,
    GLOBAL_VARIABLE,
    PROGRAM_VARIABLE,
    EXPORT_LIST,
    GLOBAL_LIST,
    SETTING,
    TUNE,
    HOSTS,
    MPICH_HOSTS,
    HOST_FILE,
    MPICH_HOST_FILE,
    RANK_FILE,
    PER_HOST,
    ONE_PER_HOST,
    MAP_BY,
    BY_HOST,
    BIND_TO,
    THREADS,
    NO_OVERSUBSCRIPTION,
    NO_LOCAL,
    DISPLAY_MAP,
    REPORT_BINDINGS,
    TAG,
    MPICH_TAG,
    INPUT,
    TIMEOUT,
    REPORT,
    REMOTE_SHELL,
    LAUNCHER,
    VERSION,
    HELP,
    NO_EFFECT,
    HEADING,
};

static const struct flag {
    enum action action;
    const char *names;
    const char *values; /* One word for each that it takes. */
    const char *help;
} flags[] = {
    {HEADING, "", "", "Programs"},
    {RANKS, "n np c", "N", "start N ranks (default: one for each slot)"},
    {WORDS, "words", "N", "take the next N words as the command, even \":\" or a flag"},
    {CONFIG_FILE, "configfile app", "FILE", "read programs and their flags, one on each line"},
    {DIRECTORY, "wdir wd", "FOLDER", "the ranks' working directory"},
    {SEARCH_PATH, "path", "FOLDER:...", "look for the program there first"},
    {INITIAL_HANDLER, "initial-errhandler", "NAME", "mpi_errors_return lets errors be returned"},
    {EXPORT, "x", "NAME[=VALUE]",
     "set a variable for all ranks or, after a colon, for one program"},
    {GLOBAL_VARIABLE, "genv", "NAME VALUE", "set a variable for all ranks"},
    {PROGRAM_VARIABLE, "env", "NAME VALUE", "set a variable for one program"},
    {EXPORT_LIST, "envlist", "NAME,...", "pass on these variables, as -x does"},
    {GLOBAL_LIST, "genvlist", "NAME,...", "pass on these variables to all ranks"},
    {SETTING, "mca gmca omca prtemca pmixmca", "NAME VALUE", "change a setting"},
    {TUNE, "tune am", "FILE,...", "read settings and -x flags from files"},
    {HEADING, "", "", "Hosts and placement"},
    {HOSTS, "host H", "HOST[:SLOTS],...", "the hosts to run on"},
    {MPICH_HOSTS, "hosts", "HOST[:SLOTS],...",
     "the same, with further ranks dealt as MPICH deals them"},
    {HOST_FILE, "hostfile machinefile default-hostfile", "FILE", "read the hosts from a file"},
    {MPICH_HOST_FILE, "f", "FILE", "the same, with one slot for a bare name"},
    {RANK_FILE, "rankfile rf", "FILE", "read each rank's host and cores from a file"},
    {PER_HOST, "N ppn npernode perhost", "N", "place N ranks on each host"},
    {ONE_PER_HOST, "pernode", "", "place one rank on each host"},
    {MAP_BY, "map-by", "POLICY", "slot, node, core, socket, ... or ppr:N:OBJECT; then :PE=N"},
    {BY_HOST, "bynode rr", "", "the same as --map-by node"},
    {BIND_TO, "bind-to", "OBJECT",
     "none, hwthread, core, l3cache, numa or socket; default: equal shares"},
    {THREADS, "use-hwthread-cpus", "", "count hardware threads, not cores"},
    {NO_OVERSUBSCRIPTION, "nooversubscribe", "", "refuse more ranks than slots"},
    {NO_LOCAL, "nolocal", "", "place no rank on this host"},
    {DISPLAY_MAP, "display-map", "", "print which ranks go to which host"},
    {REPORT_BINDINGS, "report-bindings", "", "print each rank's processors"},
    {HEADING, "", "", "Running"},
    {TAG, "tag-output", "", "start each line with [1,RANK]<stdout>:"},
    {MPICH_TAG, "l prepend-rank", "", "start each line with [RANK]"},
    {INPUT, "stdin", "RANK|none", "who gets standard input (default: 0)"},
    {TIMEOUT, "timeout", "SECONDS", "end the job after this long"},
    {REPORT, "report", "FILE", "write a web page of the job's traffic and waiting"},
    {REMOTE_SHELL, "launcher-exec bootstrap-exec", "COMMAND", "reach hosts with this, not ssh"},
    {LAUNCHER, "launcher bootstrap", "NAME", "ssh, rsh, slurm or fork"},
    {VERSION, "version V", "", "print the version"},
    {HELP, "help h", "", "print this"},
    {HEADING, "", "", "Accepted for other launchers' sake"},
    {NO_EFFECT, "oversubscribe allow-run-as-root genvall envall byslot quiet q", "", "no effect"},
    {NO_EFFECT, "prefix", "FOLDER", "no effect"},
    {NO_EFFECT, "soft arch file memory-alloc-kinds", "VALUE", "no effect"},
};

static const struct flag *find_flag(const char *name, size_t length) {
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        for (const char *word = flags[i].names; *word; word += strspn(word, " ")) {
            size_t word_length = strcspn(word, " ");
            if (word_length == length && !strncmp(word, name, length)) return &flags[i];
            word += word_length;
        }
    return NULL;
}

static void describe(const struct flag *flag) {
    enum { HELP_COLUMN = 32 };
    int used = 0;
    for (const char *name = flag->names; *name; name += strspn(name, " ")) {
        int length = (int)strcspn(name, " ");
        used += printf("%s%s%.*s", used ? ", " : "  ", length > 2 ? "--" : "-", length, name);
        name += length;
    }
    if (*flag->values) used += printf(" %s", flag->values);
    bool fits = used + 2 <= HELP_COLUMN;
    printf("%s%*s%s\n", fits ? "" : "\n", HELP_COLUMN - (fits ? used : 0), "", flag->help);
}

/* The manual page and bash completion are made from this. */
static _Noreturn void print_help(void) {
    puts("Usage: mpirun [FLAG]... PROGRAM [ARGUMENT]... [: [FLAG]... PROGRAM [ARGUMENT]...]...\n"
         "Starts an MPI job, on this host or on several.");
    for (const struct flag *flag = flags; flag < flags + COUNT_OF(flags); flag++) {
        if (flag->action == HEADING)
            printf("\n%s:\n", flag->help);
        else
            describe(flag);
    }
    puts("\nAny flag may have one dash or two. More ranks than cores, and root, need no flag.\n"
         "`sluice info` lists the settings, and `man mpirun` has examples and exit statuses.");
    exit(EXIT_SUCCESS);
}

static int read_number(const char *flag, const char *text, int least, int most, int *value) {
    if (text_to_int(text, least, value) && *value <= most) return SL_SUCCESS;
    return FAIL(SL_ERR_ARG, "%s needs a whole number from %d to %d, not \"%s\"", flag, least, most,
                text);
}

/* Settings must also reach mpirun's own environment, where they are checked. */
static int add_variable(struct words *variables, bool is_global, const char *name, size_t length,
                        const char *value) {
    if (!length) return FAIL(SL_ERR_ARG, "a variable needs a name before \"=\"");
    char *own_name = text_format("%.*s", (int)length, name);
    if (!value) value = getenv(own_name);
    bool is_setting = !strncmp(name, "SLUICE_", 7) || !strncmp(name, "OMPI_MCA_", 9);
    if (value) words_add_format(variables, "%s=%s", own_name, value);
    if (value && is_global && is_setting) environment_set(own_name, value, true);
    if (!value) warn_user("%s is not set, so it is not passed on", own_name);
    free(own_name);
    return SL_SUCCESS;
}

/* NAME, NAME=VALUE, or NAME with a separate value. */
static int export(struct words *variables, bool is_global, const char *text, const char *value) {
    size_t length = strcspn(text, "=");
    return add_variable(variables, is_global, text, length,
                        text[length] ? text + length + 1 : value);
}

static int export_list(struct words *variables, bool is_global, const char *names) {
    int error = SL_SUCCESS;
    for (; *names && !error; names += strspn(names, ",")) {
        error = add_variable(variables, is_global, names, strcspn(names, ","), NULL);
        names += strcspn(names, ",");
    }
    return error;
}

static int choose_launcher(const char *name) {
    if (strcmp(name, "ssh") && strcmp(name, "rsh") && strcmp(name, "slurm") && strcmp(name, "fork"))
        return FAIL(SL_ERR_ARG, "the launcher may be ssh, rsh, slurm or fork, not \"%s\"", name);
    if (!strcmp(name, "fork")) return SL_SUCCESS;
    return settings_give_option("remote_shell", strcmp(name, "slurm") ? name : "srun");
}

/* A variable, since a job's programs may differ in it. */
static int choose_initial_handler(struct program_options *program, const char *flag,
                                  const char *name) {
    int error = setting_assign(settings_find("initial_errhandler"), name, flag);
    return error ? error : export(&program->variables, false, ERRHANDLER_VARIABLE, name);
}

static int apply(struct options *options, enum action action, const char *flag, char **values) {
    struct program_options *program = &options->programs[options->program_count - 1];
    bool is_common = !options->is_past_common_flags;
    struct words *variables = is_common ? &options->variables : &program->variables;
    struct policy *policy = is_common ? &options->policy : &program->policy;
    switch (action) {
    case RANKS: return read_number(flag, values[0], 1, RANKS_MAX, &program->ranks);
    case WORDS: return read_number(flag, values[0], 1, INT_MAX, &program->words);
    case CONFIG_FILE:
        if (options->config_file) return FAIL(SL_ERR_ARG, "a job can have only one %s", flag);
        options->config_file = values[0];
        break;
    case DIRECTORY: program->directory = values[0]; break;
    case SEARCH_PATH: program->search_path = values[0]; break;
    case INITIAL_HANDLER: return choose_initial_handler(program, flag, values[0]);
    case EXPORT: return export(variables, is_common, values[0], NULL);
    case GLOBAL_VARIABLE: return export(&options->variables, true, values[0], values[1]);
    case PROGRAM_VARIABLE: return export(&program->variables, false, values[0], values[1]);
    case EXPORT_LIST: return export_list(variables, is_common, values[0]);
    case GLOBAL_LIST: return export_list(&options->variables, true, values[0]);
    case SETTING: return settings_give_option(values[0], values[1]);
    case TUNE: return settings_give_tune_files(values[0]);
    case HOSTS:
    case MPICH_HOSTS:
        program->hosts_are_mpich = action == MPICH_HOSTS;
        words_add(&program->hosts, values[0]);
        break;
    case HOST_FILE:
    case MPICH_HOST_FILE:
        if (program->host_file) return FAIL(SL_ERR_ARG, "a program can have only one host file");
        program->file_is_mpich = action == MPICH_HOST_FILE;
        program->host_file = values[0];
        break;
    case RANK_FILE: options->rank_file = values[0]; break;
    case PER_HOST: return read_number(flag, values[0], 1, RANKS_MAX, &policy->ranks_per_host);
    case ONE_PER_HOST: policy->ranks_per_host = 1; break;
    case MAP_BY: return options_map_by(options, policy, values[0]);
    case BY_HOST: policy->mapping_was_chosen = policy->map_by_host = true; break;
    case BIND_TO: return options_bind_to(options, policy, values[0]);
    case THREADS: options->counts_threads = true; break;
    case NO_OVERSUBSCRIPTION: options->forbids_oversubscription = true; break;
    case NO_LOCAL: options->skips_local_host = true; break;
    case DISPLAY_MAP: options->display_map = true; break;
    case REPORT_BINDINGS: options->reports_bindings = true; break;
    case TAG: options->tag_style = TAG_OPEN_MPI; break;
    case MPICH_TAG: options->tag_style = TAG_MPICH; break;
    case INPUT:
        options->input_rank = NO_RANK;
        if (!strcmp(values[0], "none")) break;
        return read_number(flag, values[0], 0, RANKS_MAX, &options->input_rank);
    case TIMEOUT: return read_number(flag, values[0], 0, INT_MAX, &options->timeout);
    case REPORT: options->report = values[0]; break;
    case REMOTE_SHELL: return settings_give_option("remote_shell", values[0]);
    case LAUNCHER: return choose_launcher(values[0]);
    case VERSION: puts("mpirun (Sluice) " SLUICE_VERSION); exit(EXIT_SUCCESS);
    case HELP: print_help();
    case NO_EFFECT:
    case HEADING: break;
    }
    return SL_SUCCESS;
}

/* Takes one flag and its values. The first value may be joined to it by "=". */
static int take_flag(struct options *options, char ***next) {
    char *text = *(*next)++, *name = text + (text[1] == '-' ? 2 : 1), *joined = strchr(name, '=');
    const struct flag *flag = find_flag(name, strcspn(name, "="));
    if (!flag) return FAIL(SL_ERR_ARG, "unknown flag %s; --help lists the flags", text);
    int wanted = !*flag->values ? 0 : strchr(flag->values, ' ') ? 2 : 1;
    if (joined && !wanted) return FAIL(SL_ERR_ARG, "%s: this flag takes no value", text);
    char *values[2] = {"", ""};
    for (int i = 0; i < wanted; i++) {
        bool holds_both = i == 1 && flag->action != SETTING && strchr(values[0], '=');
        if (holds_both) break;
        values[i] = i == 0 && joined ? joined + 1 : **next ? *(*next)++ : NULL;
        if (!values[i]) return FAIL(SL_ERR_ARG, "%s must be followed by %s", text, flag->values);
    }
    return apply(options, flag->action, text, values);
}

static const struct policy no_policy = {
    .binding = {.unit = "", .domain = "", .units_per_rank = 1, .ranks_per_domain = 1}};

/* Adds a program, unless the last one still lacks its command. */
static struct program_options *open_program(struct options *options) {
    int count = options->program_count;
    if (count && !options->programs[count - 1].arguments.count)
        return &options->programs[count - 1];
    options->programs =
        array_grow(options->programs, options->program_count++, sizeof *options->programs);
    const struct program_options *defaults = &options->line_defaults;
    struct program_options *program = &options->programs[count];
    *program = (struct program_options){.directory = defaults->directory,
                                        .search_path = defaults->search_path,
                                        .policy = no_policy};
    for (int i = 0; i < defaults->variables.count; i++)
        words_add(&program->variables, defaults->variables.items[i]);
    return program;
}

static int take_flags(struct options *options, char ***next) {
    const struct program_options *program = open_program(options);
    int error = SL_SUCCESS;
    while (!error && !program->words && **next && ***next == '-') {
        if (!strcmp(**next, "--")) {
            ++*next;
            break;
        }
        error = take_flag(options, next);
    }
    return error;
}

static int take_command(struct options *options, char ***next, bool ends_at_colon) {
    struct program_options *program = open_program(options);
    struct words *arguments = &program->arguments;
    for (; **next; ++*next) {
        if (ends_at_colon && arguments->count >= program->words && !strcmp(**next, ":")) break;
        words_add(arguments, **next);
    }
    if (program->words && arguments->count != program->words)
        return FAIL(SL_ERR_ARG, "--words %d is followed by %d", program->words, arguments->count);
    return arguments->count ? SL_SUCCESS
                            : FAIL(SL_ERR_ARG, "no program to run; --help shows the usage");
}

static int take_line(void *options, char **words) {
    int error = take_flags(options, &words);
    return error ? error : take_command(options, &words, false);
}

static int take_program(struct options *options, char ***next) {
    int error = take_flags(options, next);
    bool were_common = !options->is_past_common_flags;
    options->is_past_common_flags = true;
    /* A colon straight after the common flags gives the first program flags of its own. */
    if (!error && were_common && !options->programs->words && **next && !strcmp(**next, ":")) {
        ++*next;
        error = take_flags(options, next);
    }
    if (error || !options->config_file) return error ? error : take_command(options, next, true);
    if (**next || options->program_count > 1)
        return FAIL(SL_ERR_ARG, "%s names the programs, so the command line cannot name one too",
                    options->config_file);
    options->line_defaults = options->programs[0];
    options->line_defaults.variables = (struct words){0};
    for (int i = 0; i < options->programs[0].variables.count; i++)
        words_add(&options->line_defaults.variables, options->programs[0].variables.items[i]);
    return config_file_read(options->config_file, take_line, options);
}

int options_parse(char **arguments, struct options *options) {
    *options = (struct options){.policy = no_policy};
    const char *timeout = getenv("MPIEXEC_TIMEOUT");
    int error = timeout && *timeout
                    ? read_number("MPIEXEC_TIMEOUT", timeout, 0, INT_MAX, &options->timeout)
                    : SL_SUCCESS;
    do {
        if (!error) error = take_program(options, &arguments);
    } while (!error && *arguments++);
    return error;
}

int options_load_settings(struct options *options) {
    int error = settings_load_for_launcher();
    if (error || !settings_next_variable(NULL)) return error;
    struct words given = options->variables;
    options->variables = (struct words){0};
    for (const char *text = NULL; !error && (text = settings_next_variable(text));)
        error = export(&options->variables, true, text, NULL);
    for (int i = 0; !error && i < given.count; i++)
        error = export(&options->variables, true, given.items[i], NULL);
    words_free(&given);
    return error ? error : settings_load_for_launcher(); /* Some of them may be settings. */
}
