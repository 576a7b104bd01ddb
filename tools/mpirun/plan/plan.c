/* Gathers the hosts from flags, files and Slurm, and describes the job for the keepers. */
#include "plan/plan.h"

#include "base/error.h"
#include "base/settings.h"
#include "boot/method.h"
#include "messages.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static void set_allocation(struct plan *plan, const struct host_list *list) {
    plan->allocation = *list;
    for (const struct share *share = list->shares; share < list->shares + list->count; share++)
        share->host->allocated_slots +=
            share->is_bare && list->bare_means_cores ? -1 : share->slots;
}

static int check_allocated(const struct plan *plan, const struct host *host) {
    if (!plan->allocation.count || host->allocated_slots || (host->is_local && plan->in_slurm_job))
        return SL_SUCCESS;
    return FAIL(SL_ERR_ARG, "the host %s is not in %s", host->name,
                plan->in_slurm_job ? "this Slurm job's allocation" : "the host file");
}

/* A list chooses among the allocated hosts, and a bare name keeps its allocated slots. */
static int narrow_allocation(const struct plan *plan, struct host_list *list) {
    if (!plan->allocation.count) return SL_SUCCESS;
    list->bare_means_cores = plan->allocation.bare_means_cores;
    for (struct share *share = list->shares; share < list->shares + list->count; share++) {
        int error = share->host->is_excluded ? SL_SUCCESS : check_allocated(plan, share->host);
        if (error) return error;
        if (share->is_bare && share->host->allocated_slots > 0)
            *share = (struct share){.host = share->host, .slots = share->host->allocated_slots};
    }
    return SL_SUCCESS;
}

static int read_program_hosts(struct plan *plan, const struct program_options *program,
                              struct host_list *list) {
    int error = SL_SUCCESS;
    if (program->host_file) {
        struct host_list *file = program->hosts.count ? array_new(1, sizeof *file) : list;
        *file = (struct host_list){.is_mpich = program->file_is_mpich};
        error = host_file_read(file, program->host_file, &plan->allocation);
        if (!error && plan->in_slurm_job) error = narrow_allocation(plan, file);
        if (!error && !plan->allocation.count) set_allocation(plan, file);
    }
    if (error || !program->hosts.count) return error;
    list->is_mpich = program->hosts_are_mpich;
    for (int i = 0; i < program->hosts.count && !error; i++)
        error = host_list_parse(list, program->hosts.items[i], &plan->allocation);
    return error ? error : narrow_allocation(plan, list);
}

static int drop_excluded(const struct plan *plan, struct host_list *list) {
    int kept = 0;
    for (int i = 0; i < list->count; i++) {
        const struct host *host = list->shares[i].host;
        if (!host->is_excluded && !(host->is_local && plan->options.skips_local_host))
            list->shares[kept++] = list->shares[i];
    }
    list->count = kept;
    return kept ? SL_SUCCESS : FAIL(SL_ERR_ARG, "no host is left to run on");
}

/* A program that names no hosts uses those of the one before it. */
static int read_lists(struct plan *plan) {
    const struct options *options = &plan->options;
    plan->lists = array_new(options->program_count, sizeof(struct host_list *));
    int error = SL_SUCCESS;
    for (int i = 0; i < options->program_count && !error; i++) {
        const struct program_options *program = &options->programs[i];
        bool names_hosts = program->host_file || program->hosts.count;
        struct host_list *list = plan->lists[i] =
            names_hosts || i == 0 ? array_new(1, sizeof *list) : plan->lists[i - 1];
        if (names_hosts) {
            error = read_program_hosts(plan, program, list);
        } else if (i == 0 && plan->in_slurm_job) {
            *list = plan->allocation;
        } else if (i == 0) {
            list->bare_means_cores = true;
            error = host_list_add(list, host_local(), 0);
        }
    }
    return error;
}

/* Whether the placement depends on the hosts' hardware. With one host and a count it cannot. */
static bool needs_survey(const struct plan *plan) {
    const struct options *options = &plan->options;
    if (options->rank_file) return false;
    for (int i = 0; i < options->program_count; i++) {
        const struct host_list *list = plan->lists[i];
        const struct policy *policy = &options->programs[i].policy;
        if (policy->ranks_per_host) continue;
        if (list->count == 1 && options->programs[i].ranks && !options->forbids_oversubscription)
            continue;
        for (int share = 0; share < list->count; share++)
            if (policy->ranks_per_object || (list->shares[share].is_bare && list->bare_means_cores))
                return true;
    }
    return false;
}

static void add_node(struct plan *plan, struct host *host) {
    if (host->node >= 0) return;
    plan->nodes = array_grow(plan->nodes, plan->node_count, sizeof(struct host *));
    plan->nodes[host->node = plan->node_count++] = host;
    if (!host->is_local) return;
    struct host *first = plan->nodes[0];
    plan->nodes[first->node = host->node] = first;
    plan->nodes[host->node = 0] = host;
}

static int read_rank_file(struct plan *plan) {
    if (!plan->allocation.count && plan->options.programs[0].hosts.count)
        plan->allocation = *plan->lists[0];
    int error = rank_file_read(&plan->rank_file, plan->options.rank_file, &plan->allocation);
    for (int rank = 0; plan->in_slurm_job && rank < plan->rank_file.count && !error; rank++)
        if (plan->rank_file.ranks[rank].host)
            error = check_allocated(plan, plan->rank_file.ranks[rank].host);
    return error;
}

static void use_default_host_file(struct program_options *program) {
    if (program->host_file || program->hosts.count) return;
    const char *mpich_file = getenv("HYDRA_HOST_FILE");
    program->file_is_mpich = !*settings.host_file;
    const char *path = program->file_is_mpich ? mpich_file : settings.host_file;
    if (path && *path) program->host_file = path;
}

int plan_choose_nodes(struct plan *plan) {
    struct options *options = &plan->options;
    unsetenv(FREE_SLOTS_VARIABLE); /* An outer job's. */
    static struct host_list slurm;
    int error = slurm_read_allocation(&slurm);
    if (error) return error;
    plan->in_slurm_job = slurm.count;
    set_allocation(plan, &slurm);
    if (!plan->in_slurm_job) use_default_host_file(&options->programs[0]);
    error = read_lists(plan);
    if (!error && options->rank_file) error = read_rank_file(plan);
    for (int i = 0; i < options->program_count && !error; i++)
        error = drop_excluded(plan, plan->lists[i]);
    if (error) return error;

    const char *logins = getenv(LOGINS_VARIABLE);
    if (logins) hosts_inherit_logins(logins);
    unsetenv(LOGINS_VARIABLE);

    if (!needs_survey(plan)) {
        error = plan_place_ranks(plan);
        for (int rank = 0; rank < plan->size; rank++) add_node(plan, plan->host_of_rank[rank]);
        return error;
    }
    const char *slot = options->counts_threads ? "pu" : "core";
    for (int i = 0; i < options->program_count; i++) {
        const struct policy *policy = &options->programs[i].policy;
        words_add(&plan->survey, policy->ranks_per_object ? policy->binding.domain : slot);
        for (int share = 0; share < plan->lists[i]->count; share++)
            add_node(plan, plan->lists[i]->shares[share].host);
    }
    return SL_SUCCESS;
}

/* Another host has its own values for these. In a Slurm job, srun also assigns its devices. */
static bool belongs_to_host(const struct plan *plan, const char *variable) {
    static const char *const patterns[] = {
        "HOSTNAME=*",        "HOST=*",          "DISPLAY=*",
        "XAUTHORITY=*",      "SSH_*",           "XDG_RUNTIME_DIR=*",
        "XDG_SESSION_*",     "DBUS_*",          "KRB5CCNAME=*",
        "SLURMD_NODENAME=*", "SLURM_NODEID=*",  "SLURM_PROCID=*",
        "SLURM_LOCALID=*",   "SLURM_GTIDS=*",   "SLURM_TASK_PID=*",
        "SLURM_TOPOLOGY_*",  "SLURM_CPU_BIND*", "SLURM_CPUS_ON_NODE=*",
        "SLURM_STEP_ID=*",   "SLURM_STEPID=*"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (!fnmatch(patterns[i], variable, 0)) return true;
    return plan->in_slurm_job && !fnmatch("*_VISIBLE_DEVICES=*", variable, 0);
}

/* The local keeper has inherited the environment, so only other hosts need it sent. */
static void describe_variables(const struct plan *plan, struct launch *launch) {
    bool has_remote = plan->node_count > plan->nodes[0]->is_local;
    for (char **variable = environ; has_remote && *variable; variable++)
        if (strchr(*variable, '=') && !belongs_to_host(plan, *variable))
            words_add(&launch->variables, *variable);
    words_add_all(&launch->variables, plan->options.variables.items);
}

static void describe_free_slots(const struct host_list *list, struct launch *launch) {
    struct bytes text = {0};
    bool any_remote = false;
    for (int i = 0; i < list->count && text.length < HOSTS_TEXT_MAX; i++) {
        const struct host *host = list->shares[i].host;
        int unused = list->shares[i].room - list->shares[i].used;
        if (unused <= 0) continue;
        any_remote |= !host->is_local;
        char *entry =
            text_format(strchr(host->name, ':') ? ",[%s]:%d" : ",%s:%d", host->name, unused);
        bytes_append(&text, entry, strlen(entry));
        free(entry);
    }
    if (any_remote)
        words_add_format(&launch->variables, FREE_SLOTS_VARIABLE "=%.*s", (int)text.length - 1,
                         text.data + 1);
    bytes_free(&text);
}

static void describe_logins(struct launch *launch) {
    struct bytes text = {0};
    hosts_describe_logins(&text);
    if (text.length)
        words_add_format(&launch->variables, LOGINS_VARIABLE "=%.*s", (int)text.length, text.data);
    bytes_free(&text);
}

static int describe_programs(const struct options *options, struct launch *launch) {
    /* This keeps symbolic links, which is how other hosts may know the place. */
    launch->directory = get_current_dir_name();
    if (!launch->directory)
        return FAIL(SL_ERR_OTHER, "cannot find the working directory: %s", strerror(errno));
    launch->program_count = options->program_count;
    launch->programs = array_new(options->program_count, sizeof *launch->programs);
    for (int i = 0; i < options->program_count; i++) {
        const struct program_options *program = &options->programs[i];
        const char *given = program->directory;
        char *directory = !given          ? launch->directory
                          : *given == '/' ? text_copy(given)
                                          : text_format("%s/%s", launch->directory, given);
        launch->programs[i] =
            (struct program){program->ranks,
                             directory,
                             text_copy(program->search_path ? program->search_path : ""),
                             program->arguments,
                             program->variables,
                             program->policy.binding};
    }
    return SL_SUCCESS;
}

static void describe_hosts(const struct plan *plan, struct launch *launch) {
    int *number_of_node = array_new(plan->node_count, sizeof(int)); /* From 1. */
    launch->node_of_host = array_new(plan->node_count, sizeof(int));
    launch->host_of_rank = array_new(plan->size, sizeof(int));
    for (int rank = 0; rank < plan->size; rank++) {
        const struct host *host = plan->host_of_rank[rank];
        if (!number_of_node[host->node]) {
            launch->node_of_host[launch->host_names.count] = host->node;
            words_add(&launch->host_names, host->name);
            number_of_node[host->node] = launch->host_names.count;
        }
        launch->host_of_rank[rank] = number_of_node[host->node] - 1;
    }
    free(number_of_node);
}

int plan_make_launch(struct plan *plan, struct launch *launch) {
    const struct options *options = &plan->options;
    int error = plan->survey.count ? plan_place_ranks(plan) : SL_SUCCESS;
    if (!error) error = describe_programs(options, launch);
    if (error) return error;
    if (options->input_rank >= plan->size)
        return FAIL(SL_ERR_ARG, "--stdin needs a rank from 0 to %d, not %d", plan->size - 1,
                    options->input_rank);
    describe_variables(plan, launch);
    if (!options->rank_file) describe_free_slots(plan->lists[0], launch);
    describe_logins(launch);
    describe_hosts(plan, launch);
    launch->size = plan->size;
    launch->universe_size = plan->slots > plan->size ? plan->slots : plan->size;
    if (!plan->allocation.count && !plan->survey.count && plan->lists[0]->bare_means_cores) {
        int processors = boot_usable_processors();
        if (processors > launch->universe_size) launch->universe_size = processors;
    }
    launch->processor_lists = plan->processor_lists;
    launch->reports_bindings = options->reports_bindings;
    launch->keeps_ledgers = options->report;
    launch->redirect_libraries = settings.redirect_libraries;
    /* Ranks are in the background, where a terminal cannot be read. Anything else is best read by
     * the rank itself, which then takes no more than it needs. */
    bool is_terminal = isatty(STDIN_FILENO);
    launch->input_rank = options->input_rank;
    launch->input_inherited = options->input_rank != NO_RANK && !is_terminal &&
                              plan->host_of_rank[options->input_rank]->is_local;
    launch->has_terminals = settings.output_terminal;
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    launch->rows = size.ws_row;
    launch->columns = size.ws_col;
    return SL_SUCCESS;
}
