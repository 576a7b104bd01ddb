/* The commands that start agents: ssh and its like, or srun. */
#include "subtree.h"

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

void subtree_choose(struct subtree *subtree, bool in_slurm_job) {
    add_shell_words(&subtree->shell, "remote_shell", settings.remote_shell);
    if (!subtree->shell.count) words_add(&subtree->shell, in_slurm_job ? "srun" : "ssh");
    add_shell_words(&subtree->shell, "remote_shell_arguments", settings.remote_shell_arguments);
    subtree->by_srun = !strcmp(basename(subtree->shell.items[0]), "srun");
    subtree->fanout = settings.launch_flat ? INT_MAX : (int)settings.launch_fanout;
    subtree->launch_timeout = (int)settings.launch_timeout;
    subtree->host_timeout = (int)settings.host_timeout;
}

void put_subtree(struct bytes *bytes, const struct subtree *subtree, int first, int end) {
    put_int(bytes, first);
    const struct words *columns[] = {&subtree->names, &subtree->users, &subtree->ports};
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        put_words(bytes,
                  &(struct words){columns[i]->items + first - subtree->first_node, end - first});
    put_words(bytes, &subtree->shell);
    put_text(bytes, subtree->agent);
    put_int(bytes, subtree->fanout);
    put_int(bytes, subtree->launch_timeout);
    put_int(bytes, subtree->host_timeout);
}

struct subtree get_subtree(struct reader *reader) {
    struct subtree subtree = {.first_node = get_int_between(reader, 0, INT_MAX / 2)};
    subtree.names = get_words(reader);
    subtree.users = get_words(reader);
    subtree.ports = get_words(reader);
    subtree.shell = get_words(reader);
    subtree.agent = text_copy(get_text(reader));
    subtree.fanout = get_int_between(reader, 1, INT_MAX);
    subtree.launch_timeout = get_int_between(reader, 0, INT_MAX);
    subtree.host_timeout = get_int_between(reader, 1, INT_MAX);
    int count = subtree.names.count;
    reader->failed |= !count || subtree.users.count != count || subtree.ports.count != count ||
                      !subtree.shell.count;
    return subtree;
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
struct words subtree_srun(const struct subtree *subtree, int count, char *names) {
    struct words command = {0};
    words_add_all(&command, subtree->by_srun ? subtree->shell.items : (char *[]){"srun", NULL});
    if (slurm_offers("--external-launcher")) words_add(&command, "--external-launcher");
    words_add_format(&command, "--nodes=%d", count);
    words_add_format(&command, "--ntasks=%d", count);
    words_add_all(&command,
                  (char *[]){"--ntasks-per-node=1", "--whole", "--overlap", "--cpu-bind=none",
                             "--mpi=none", "--quiet", "--export=ALL", "--nodelist", names, NULL});
    return command;
}

struct words subtree_command(const struct subtree *subtree, int node) {
    int index = node - subtree->first_node;
    char *name = subtree->names.items[index];
    struct words command = {0};
    if (subtree->by_srun) {
        command = subtree_srun(subtree, 1, name);
        /* Without --unbuffered, Slurm holds bytes back until a newline. */
        words_add_all(&command, (char *[]){"--unbuffered", subtree->agent, "--agent", NULL});
        return command;
    }
    words_add_all(&command, subtree->shell.items);
    char *user = subtree->users.items[index], *port = subtree->ports.items[index];
    if (*user) words_add_all(&command, (char *[]){"-l", user, NULL});
    if (*port) words_add_all(&command, (char *[]){"-p", port, NULL});
    words_add(&command, name);
    add_quoted_agent(&command, subtree->agent);
    return command;
}
