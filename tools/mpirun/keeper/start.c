/* What a rank starts with: its program, environment, streams and processors. */
#include "base/environment.h"
#include "base/error.h"
#include "keeper/job.h"
#include "loader/redirect.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A shell's exit statuses. */
enum { NOT_EXECUTABLE = 126, NOT_FOUND = 127 };
enum { DESCRIPTORS_PER_RANK = 3, OWN_DESCRIPTORS = 32 };

/* These end the list that prepare_environment makes, and change from rank to rank. */
static const char *const rank_names[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"};
static const char *const local_rank_names[] = {"OMPI_COMM_WORLD_LOCAL_RANK",
                                               "OMPI_COMM_WORLD_NODE_RANK", "MPI_LOCALRANKID"};
enum { RANK_VARIABLES = COUNT_OF(rank_names) + COUNT_OF(local_rank_names) + 1 };

static size_t descriptors_needed(const struct local_job *job) {
    return (size_t)job->rank_count * DESCRIPTORS_PER_RANK + OWN_DESCRIPTORS;
}

int start_prepare(struct local_job *job) {
    size_t needed = descriptors_needed(job);
    if (needed > process_descriptor_limit())
        return FAIL(EXIT_FAILURE,
                    "%d ranks on one host need %zu descriptors, and the hard limit (ulimit -Hn) is "
                    "%zu",
                    job->rank_count, needed, process_descriptor_limit());
    return binding_choose(job) || server_open(job) ? EXIT_FAILURE : 0;
}

static void set_number(const char *name, int value) {
    char text[16];
    snprintf(text, sizeof text, "%d", value);
    environment_set(name, text, true);
}

static void set_job_variables(const struct local_job *job, int program) {
    /* Left by a launcher that started mpirun itself. */
    static const char *const stale[] = {LAUNCHER_VARIABLE, JOINED_VARIABLE, "PMI_FD", "PMI_PORT",
                                        "PMIX_NAMESPACE"};
    for (size_t i = 0; i < COUNT_OF(stale); i++) unsetenv(stale[i]);
    for (size_t i = 0; i < COUNT_OF(rank_names); i++) unsetenv(rank_names[i]);
    for (size_t i = 0; i < COUNT_OF(local_rank_names); i++) unsetenv(local_rank_names[i]);
    set_number("OMPI_COMM_WORLD_SIZE", job->launch.size);
    set_number("PMI_SIZE", job->launch.size);
    set_number("OMPI_COMM_WORLD_LOCAL_SIZE", job->rank_count);
    set_number("MPI_LOCALNRANKS", job->rank_count);
    set_number("OMPI_UNIVERSE_SIZE", job->launch.universe_size);
    const char *directory = job->launch.programs[program].directory;
    if (strcmp(directory, job->launch.directory) != 0) environment_set("PWD", directory, true);
}

/* Builds it with the C library's own calls, on a copy of the keeper's. They may free any array that
 * they made earlier, so the keeper's own is moved out of their reach. */
static int prepare_environment(struct local_job *job, int program) {
    static struct words own;
    if (!own.items) words_add_all(&own, environ);
    char **copy = environ = array_new(own.count + 1, sizeof *copy);
    for (int i = 0; i < own.count; i++) copy[i] = own.items[i];

    const struct words *lists[] = {&job->launch.variables,
                                   &job->launch.programs[program].variables};
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (int i = 0; i < lists[list]->count; i++)
            if (putenv(lists[list]->items[i])) fatal("no memory for the ranks' variables");
    set_job_variables(job, program);
    int error = job->launch.redirect_libraries ? redirect_to_sluice() : SL_SUCCESS;
    words_free(&job->environment);
    words_add_all(&job->environment, environ);
    for (int i = 0; i < RANK_VARIABLES; i++) words_add(&job->environment, "");

    environ = own.items;
    free(copy);
    return error;
}

static void set_rank_variables(const struct rank *rank) {
    struct local_job *job = rank->job;
    char **variable = job->environment.items + job->environment.count - RANK_VARIABLES;
    for (int i = 0; i < RANK_VARIABLES; i++) free(variable[i]);
    for (size_t i = 0; i < COUNT_OF(rank_names); i++)
        *variable++ = text_format("%s=%d", rank_names[i], rank->number);
    for (size_t i = 0; i < COUNT_OF(local_rank_names); i++)
        *variable++ = text_format("%s=%d", local_rank_names[i], (int)(rank - job->ranks));
    *variable = text_format(LAUNCHER_VARIABLE "=%d:%s", rank->number, job->socket_name);
}

/* Keeps the file as job->path if it can be run, or if it is the first that exists at all. */
static bool try_folder(struct local_job *job, const char *folder, const char *name) {
    char *path = *name == '/' ? text_copy(name) : text_format("%s/%s", folder, name);
    struct stat file;
    bool exists = !stat(path, &file) && !S_ISDIR(file.st_mode);
    bool runs = exists && !access(path, X_OK);
    if (runs || (exists && !job->path)) {
        free(job->path);
        job->path = text_copy(path);
    }
    free(path);
    return runs;
}

/* Relative folders start at `base`. */
static bool try_folders(struct local_job *job, const char *list, const char *base,
                        const char *name) {
    char *folders = text_copy(list);
    bool found = false;
    for (char *rest = folders, *folder; !found && (folder = strsep(&rest, ":"));) {
        char *whole = *folder == '/' ? text_copy(folder) : text_format("%s/%s", base, folder);
        found = try_folder(job, whole, name);
        free(whole);
    }
    free(folders);
    return found;
}

static const char *path_variable(const struct local_job *job) {
    for (int i = 0; i < job->environment.count; i++)
        if (!strncmp(job->environment.items[i], "PATH=", 5)) return job->environment.items[i] + 5;
    return "/usr/bin:/bin";
}

/* As other launchers do, it also looks in the rank's directory and then in mpirun's. */
static int prepare_program(struct local_job *job, int index) {
    const struct program *program = &job->launch.programs[index];
    const char *name = program->arguments.items[0];
    if (chdir(program->directory))
        return FAIL(EXIT_FAILURE, "cannot enter the directory %s: %s", program->directory,
                    strerror(errno));
    if (prepare_environment(job, index)) return EXIT_FAILURE;
    free(job->path);
    job->path = NULL;
    bool runs = (*program->search_path &&
                 try_folders(job, program->search_path, job->launch.directory, name)) ||
                (!strchr(name, '/') && try_folders(job, path_variable(job), ".", name)) ||
                try_folder(job, program->directory, name) ||
                try_folder(job, job->launch.directory, name);
    if (!runs && !job->path) return FAIL(NOT_FOUND, "%s: program not found", name);
    job->prepared_program = index;
    return 0;
}

static int open_input(const struct rank *rank, bool *must_close) {
    static int nothing = -1;
    const struct launch *launch = &rank->job->launch;
    *must_close = rank->number == launch->input_rank && !launch->input_inherited;
    if (rank->number == launch->input_rank) return *must_close ? input_open() : STDIN_FILENO;
    if (nothing < 0) nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    return nothing;
}

int start_rank(struct rank *rank) {
    struct local_job *job = rank->job;
    int index = launch_program_of(&job->launch, rank->number);
    bool as_before = index == job->prepared_program;
    int status = as_before ? 0 : prepare_program(job, index);
    if (status) return status;
    set_rank_variables(rank);

    bool must_close;
    int input = open_input(rank, &must_close), output[2] = {-1, -1}, errors[2] = {-1, -1};
    int failure = input < 0 || stream_make(rank, STDOUT_FILENO, output) ||
                          stream_make(rank, STDERR_FILENO, errors)
                      ? errno
                      : 0;
    struct command command = {.path = job->path,
                              .arguments = job->launch.programs[index].arguments.items,
                              .environment = job->environment.items,
                              .directory = job->launch.programs[index].directory,
                              .streams = {input, output[1], errors[1]},
                              .processors = binding_processors(rank),
                              .own_group = true};
    bool has_spare =
        descriptors_needed(job) + (size_t)job->rank_count <= process_descriptor_limit();
    int lifeline = has_spare ? lifeline_open() : -1;
    if (!failure) failure = process_start(&rank->process, &command);
    lifeline_attach(lifeline, rank->process.pid);
    if (must_close) close(input);
    close(output[1]);
    close(errors[1]);
    if (failure) {
        close(output[0]);
        close(errors[0]);
        return FAIL(failure == ENOENT ? NOT_FOUND : NOT_EXECUTABLE, "%s: %s%s",
                    command.arguments[0], strerror(failure),
                    failure == ENOENT ? " (its interpreter is missing)" : "");
    }
    put_int(&job->processes, rank->number);
    put_int(&job->processes, rank->process.pid);
    put_text(&job->processes, as_before ? "" : job->path);
    stream_open(rank, STDOUT_FILENO, output[0]);
    stream_open(rank, STDERR_FILENO, errors[0]);
    return 0;
}
