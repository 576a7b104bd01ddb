/* Serves PMI-1 to programs that bring MPICH or one of its kin, as those in containers do. */
#include "keeper/job.h"

#include "base/error.h"

#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum { KEY_MAX = 64, VALUE_MAX = 1024 };

static void *store;       /* A tree of keys, each followed by its value. */
static struct bytes news; /* What this host has put since the last barrier, as texts. */
static int at_barrier;

static int compare_keys(const void *a, const void *b) {
    return strcmp(a, b);
}

static void put(const char *key, const char *value) {
    char *pair = text_format("%s%c%s", key, '\0', value),
         **found = tsearch(pair, &store, compare_keys);
    if (!found) fatal("no memory for the ranks' PMI values");
    if (*found != pair) free(*found);
    *found = pair;
}

/* Blocks of (first host, hosts, ranks on each), which a reader repeats as needed. */
static void put_mapping(const struct launch *launch) {
    char text[VALUE_MAX + 64] = "(vector";
    size_t used = strlen(text);
    const int *host = launch->host_of_rank, size = launch->size;
    int period = 1;
    while (period < size && !(host[period] == host[0] && host[period - 1] != host[0])) period++;
    if (memcmp(host, host + period, (size_t)(size - period) * sizeof *host) != 0) period = size;
    for (int rank = 0, end; rank < period && used < VALUE_MAX; rank = end) {
        int each = 1, hosts = 1;
        while (rank + each < period && host[rank + each] == host[rank]) each++;
        for (end = rank + each; end < period && host[end] == host[rank] + (end - rank) / each;)
            hosts = (++end - rank) / each;
        end = rank + hosts * each;
        used += (size_t)sprintf(text + used, ",(%d,%d,%d)", host[rank], hosts, each);
    }
    memcpy(text + used, ")", 2);
    if (used + 1 < VALUE_MAX) put("PMI_process_mapping", text);
}

/* Valid until the next call. */
static const char *field(const char *line, const char *name) {
    static char value[VALUE_MAX + 1];
    const char *found = strstr(line, name);
    *value = '\0';
    if (found) sscanf(found + strlen(name), "%1024[^ ]", value);
    return value;
}

static char *answer_get(const struct rank *rank, const char *line) {
    const char *key = field(line, " key=");
    if (!strcmp(key, "PMI_process_mapping") && !tfind(key, &store, compare_keys))
        put_mapping(&rank->job->launch);
    char **pair = tfind(key, &store, compare_keys);
    return pair ? text_format("cmd=get_result rc=0 msg=success value=%s\n",
                              *pair + strlen(*pair) + 1)
                : text_copy("cmd=get_result rc=-1 msg=not_found value=unknown\n");
}

static char *answer_put(const char *line) {
    char *key = text_copy(field(line, " key="));
    put(key, field(line, " value="));
    put_text(&news, key);
    put_text(&news, field(line, " value="));
    free(key);
    return text_copy("cmd=put_result rc=0 msg=success\n");
}

/* NULL if there is none yet. */
static char *answer(struct rank *rank, const char *command, const char *line) {
    struct local_job *job = rank->job;
    if (!strcmp(command, "get")) return answer_get(rank, line);
    if (!strcmp(command, "put")) return answer_put(line);
    if (!strcmp(command, "get_maxes"))
        return text_format("cmd=maxes rc=0 kvsname_max=256 keylen_max=%d vallen_max=%d\n", KEY_MAX,
                           VALUE_MAX);
    if (!strcmp(command, "get_my_kvsname"))
        return text_format("cmd=my_kvsname rc=0 kvsname=sluice_%08x_%d\n", job->launch.id,
                           rank->programs);
    if (!strcmp(command, "get_appnum"))
        return text_format("cmd=appnum rc=0 appnum=%d\n",
                           launch_program_of(&job->launch, rank->number));
    if (!strcmp(command, "get_universe_size"))
        return text_format("cmd=universe_size rc=0 size=%d\n", job->launch.universe_size);
    if (!strcmp(command, "init")) {
        if (rank->stage != IN_MPI) server_rank_joins(rank);
        return text_format("cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=%d\n",
                           strcmp(field(line, " pmi_version="), "1") ? -1 : 0);
    }
    if (!strcmp(command, "finalize")) {
        rank->stage = FINALISED;
        return text_copy("cmd=finalize_ack rc=0\n");
    }
    if (!strcmp(command, "abort"))
        server_rank_aborts(rank, (int)strtol(field(line, " exitcode="), NULL, 10));
    else if (strcmp(command, "barrier_in") != 0)
        keeper_blame(rank, EXIT_FAILURE, true,
                     "has an MPI of its own, whose PMI request \"%.80s\" is not served", line);
    else if (++at_barrier == job->rank_count)
        keeper_report(job, REPORT_RECORD, rank->number, news.data, news.length);
    return NULL;
}

static bool hear(struct channel *channel, char *line) {
    char command[32] = "";
    sscanf(line, "cmd=%31s", command);
    char *text = answer(CONTAINER_OF(channel, struct rank, pmi), command, line);
    if (text) channel_send_text(channel, text);
    free(text);
    return true;
}

bool pmi_give_records(struct local_job *job, struct reader records) {
    if (at_barrier < job->rank_count) return false;
    at_barrier = 0;
    bytes_free(&news);
    while (records.length && !records.failed) {
        struct reader texts = {0};
        for (texts.data = get_block(&records, &texts.length); texts.length && !texts.failed;) {
            const char *key = get_text(&texts);
            put(key, get_text(&texts));
        }
    }
    for (int i = 0; i < job->rank_count; i++)
        channel_send_text(&job->ranks[i].pmi, "cmd=barrier_out rc=0\n");
    return true;
}

static void hung_up(struct channel *channel, bool damaged) {
    (void)channel, (void)damaged; /* The rank's end tells how it went. */
}

int pmi_open(struct rank *rank) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) return -1;
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    fcntl(ends[1], F_SETFD, 0);
    rank->pmi = (struct channel){.received_line = hear, .ended = hung_up};
    channel_open(&rank->pmi, ends[0], ends[0]);
    return ends[1];
}
