/* Puts a request to spawn into mpirun's terms. */
#include "base/settings.h"
#include "boot/boot.h"
#include "boot/protocol.h"
#include "world/dynamic/spawn.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void add_word(struct bytes *words, const char *word) {
    bytes_append(words, word, strlen(word) + 1);
}

static void add_number(struct bytes *words, const char *flag, int number) {
    char text[16];
    snprintf(text, sizeof text, "%d", number);
    add_word(words, flag);
    add_word(words, text);
}

static void add_share(struct bytes *words, const char *host, size_t length, int slots) {
    char count[16];
    snprintf(count, sizeof count, ":%d", slots);
    add_word(words, "--host");
    bytes_append(words, host, length);
    add_word(words, count);
}

/* Goes round a list of HOST:SLOTS, past the slots that earlier children have. */
static void add_free_slots(struct bytes *words, const char *list, int taken, int wanted) {
    for (const char *entry = list; wanted > 0;) {
        size_t length = strcspn(entry, ",");
        const char *colon = memrchr(entry, ':', length);
        int slots = colon ? (int)strtol(colon + 1, NULL, 10) : 0;
        if (slots < 1) return;
        int skipped = taken < slots ? taken : slots;
        int used = wanted < slots - skipped ? wanted : slots - skipped;
        if (used) add_share(words, entry, (size_t)(colon - entry), used);
        taken -= skipped;
        wanted -= used;
        entry = entry[length] ? entry + length + 1 : list;
    }
}

/* Even shares of the job's own hosts, from this one on. */
static void add_own_hosts(struct bytes *words, int taken, int wanted) {
    for (int index = 0; index < job.host_count && index < wanted; index++) {
        char host[HOST_NAME_MAX * 5];
        const char *name = boot_host_name((job.host + taken + index) % job.host_count);
        snprintf(host, sizeof host, strchr(name, ':') ? "[%s]" : "%s", name);
        add_share(words, host, strlen(host), (wanted - index - 1) / job.host_count + 1);
    }
}

static bool knows_other_hosts(void) {
    static const char *const signs[] = {
        "SLURM_JOB_ID",    "PBS_NODEFILE",   "PE_HOSTFILE",     "LSB_JOBID",
        "COBALT_NODEFILE", "LOADL_HOSTFILE", "HYDRA_HOST_FILE", "I_MPI_HYDRA_HOST_FILE",
        "PALS_HOSTFILE",   "PALS_HOSTLIST"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (getenv(signs[i])) return true;
    return *settings.host_file;
}

/* With none, mpirun uses a batch job's hosts, a default host file's, or else this one. */
static bool add_default_hosts(const struct spawn_request *request, struct bytes *words) {
    const char *free_slots = getenv(FREE_SLOTS_VARIABLE);
    if (free_slots)
        add_free_slots(words, free_slots, request->already_placed, request->total);
    else if (job.host_count > 1)
        add_own_hosts(words, request->already_placed, request->total);
    else
        return knows_other_hosts();
    return true;
}

static bool names_rank_file(const char *mapping) {
    return mapping && strcasestr(mapping, "file=");
}

/* Returns whether any hint names hosts. */
static bool add_hints(const struct info *info, struct bytes *words) {
    static const struct {
        const char *key, *flag;
        bool names_hosts;
    } hints[] = {
        {"host", "--host", true},
        {"hosts", "--host", true},
        {"add-host", "--host", true},
        {"hostfile", "--hostfile", true},
        {"add-hostfile", "--hostfile", true},
        {"wdir", "--wdir", false},
        {"path", "--path", false},
        {"mpi_initial_errhandler", "--initial-errhandler", false},
        {"map_by", "--map-by", false},
        {"bind_to", "--bind-to", false},
    };
    bool names_hosts = false;
    for (size_t index = 0; index < COUNT_OF(hints); index++) {
        const char *value = info_lookup(info, hints[index].key);
        if (!value) continue;
        add_word(words, hints[index].flag);
        add_word(words, value);
        names_hosts |= hints[index].names_hosts;
    }
    return names_hosts;
}

/* The hint "env" has a NAME=VALUE on each line. */
static void add_variables(const char *lines, struct bytes *words) {
    while (lines && *(lines += strspn(lines, "\r\n"))) {
        size_t length = strcspn(lines, "\r\n");
        bool has_value = memchr(lines, '=', length);
        add_word(words, "--env");
        bytes_append(words, lines, length);
        add_word(words, has_value ? "" : "=");
        lines += length;
    }
}

bool spawn_write_arguments(const struct spawn_request *request, struct bytes *words) {
    bool goes_afar = names_rank_file(settings.map_by);
    for (int program = 0; program < request->count; program++) {
        const struct info *info = request->infos[program];
        char **argv = request->argvs ? request->argvs[program] : NULL;
        int argument_count = 0;
        while (argv && argv[argument_count]) argument_count++;
        add_word(words, ":"); /* Before the first too, or its hints would apply to all. */
        add_number(words, "-n", request->maxprocs[program]);
        goes_afar |= add_hints(info, words) || (!program && add_default_hosts(request, words));
        goes_afar |= names_rank_file(info_lookup(info, "map_by"));
        add_variables(info_lookup(info, "env"), words);
        add_number(words, "--words", 1 + argument_count);
        add_word(words, request->commands[program]);
        for (int index = 0; index < argument_count; index++) add_word(words, argv[index]);
    }
    return goes_afar;
}
