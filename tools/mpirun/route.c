/* The commands that start agents: ssh and its like, or srun. */
#include "route.h"

#include "base/error.h"
#include "base/settings.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <wordexp.h>

/* Open MPI's users write alternatives, as in "ssh : rsh". The first is taken. */
static void add_shell_words(struct words *words, const char *setting, const char *text) {
    wordexp_t split;
    if (wordexp(text, &split, WRDE_NOCMD))
        fatal("%s: cannot split \"%s\" into words; check its quotes", setting, text);
    for (size_t i = 0; i < split.we_wordc && strcmp(split.we_wordv[i], ":") != 0; i++)
        words_add(words, split.we_wordv[i]);
    wordfree(&split);
}

void route_choose(struct route *route, bool in_slurm_job) {
    add_shell_words(&route->shell, "remote_shell", settings.remote_shell);
    if (!route->shell.count) words_add(&route->shell, in_slurm_job ? "srun" : "ssh");
    add_shell_words(&route->shell, "remote_shell_arguments", settings.remote_shell_arguments);
    route->by_srun = !strcmp(basename(route->shell.items[0]), "srun");
    route->fanout = settings.launch_flat ? INT_MAX : (int)settings.launch_fanout;
    route->launch_timeout = (int)settings.launch_timeout;
    route->host_timeout = (int)settings.host_timeout;
}

void put_route(struct bytes *bytes, const struct route *route, int first, int end) {
    put_int(bytes, first);
    const struct words *columns[] = {&route->names, &route->users, &route->ports};
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        put_words(bytes,
                  &(struct words){columns[i]->items + first - route->first_node, end - first});
    put_words(bytes, &route->shell);
    put_text(bytes, route->agent);
    put_int(bytes, route->fanout);
    put_int(bytes, route->launch_timeout);
    put_int(bytes, route->host_timeout);
}

struct route get_route(struct reader *reader) {
    struct route route = {.first_node = get_int_between(reader, 0, INT_MAX / 2)};
    route.names = get_words(reader);
    route.users = get_words(reader);
    route.ports = get_words(reader);
    route.shell = get_words(reader);
    route.agent = text_copy(get_text(reader));
    route.fanout = get_int_between(reader, 1, INT_MAX);
    route.launch_timeout = get_int_between(reader, 0, INT_MAX);
    route.host_timeout = get_int_between(reader, 1, INT_MAX);
    int count = route.names.count;
    reader->failed |=
        !count || route.users.count != count || route.ports.count != count || !route.shell.count;
    return route;
}

/* The remote shell sees only this. Arguments and variables go over the channel, where nothing
 * interprets them. */
static void add_quoted_agent(struct words *command, const char *path) {
    struct bytes quoted = {0};
    for (; *path; path++)
        bytes_append(&quoted, *path == '\'' ? "'\\''" : path, *path == '\'' ? 4 : 1);
    words_add_format(command, "exec '%.*s' --agent", (int)quoted.length, quoted.data);
    bytes_free(&quoted);
}

/* Slurm 23.11 and later offer this flag to each MPI in a variable of the job. Older ones refuse it.
 */
static bool slurm_offers(const char *flag) {
    static const char *const names[] = {"OMPI_MCA_plm_slurm_args", "PRTE_MCA_plm_slurm_args",
                                        "HYDRA_LAUNCHER_EXTRA_ARGS"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *value = getenv(names[i]);
        if (value && strstr(value, flag)) return true;
    }
    return false;
}

/* A task has all of the job's processors on its node, and shares them with other steps. */
struct words route_srun(const struct route *route, int count, char *names) {
    struct words command = {0};
    words_add_all(&command, route->by_srun ? route->shell.items : (char *[]){"srun", NULL});
    if (slurm_offers("--external-launcher")) words_add(&command, "--external-launcher");
    words_add_format(&command, "--nodes=%d", count);
    words_add_format(&command, "--ntasks=%d", count);
    words_add_all(&command,
                  (char *[]){"--ntasks-per-node=1", "--whole", "--overlap", "--cpu-bind=none",
                             "--mpi=none", "--quiet", "--export=ALL", "--nodelist", names, NULL});
    return command;
}

struct words route_command(const struct route *route, int node) {
    int index = node - route->first_node;
    char *name = route->names.items[index];
    struct words command = {0};
    if (route->by_srun) {
        command = route_srun(route, 1, name);
        /* Without --unbuffered, Slurm holds bytes back until a newline. */
        words_add_all(&command, (char *[]){"--unbuffered", route->agent, "--agent", NULL});
        return command;
    }
    words_add_all(&command, route->shell.items);
    char *user = route->users.items[index], *port = route->ports.items[index];
    if (*user) words_add_all(&command, (char *[]){"-l", user, NULL});
    if (*port) words_add_all(&command, (char *[]){"-p", port, NULL});
    words_add(&command, name);
    add_quoted_agent(&command, route->agent);
    return command;
}
