/* `sluice plan`: what a job's network would need if every rank talked to every other. */
#include "base/error.h"
#include "base/settings.h"
#include "commands.h"
#include "transport/verbs/verbs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct plan {
    long ranks, hosts;
    size_t locked_limit;
};

static int read_number(const char *option, const char *text, long least, long *value) {
    char *end;
    *value = strtol(text, &end, 10);
    if (end != text && !*end && *value >= least && *value <= INT32_MAX) return SL_SUCCESS;
    return FAIL(SL_ERR_ARG, "%s is '%s', and must be from %ld to %d", option, text, least,
                INT32_MAX);
}

static int read_limit(const char *text, size_t *limit) {
    long kibibytes = 0;
    bool unlimited = !strcasecmp(text, "unlimited");
    int error = unlimited ? SL_SUCCESS : read_number("--locked-memory", text, 0, &kibibytes);
    *limit = unlimited ? SIZE_MAX : (size_t)kibibytes << 10;
    return error;
}

static int read_options(char **arguments, struct plan *plan) {
    for (int error; *arguments; arguments += 2) {
        const char *option = arguments[0], *value = arguments[1];
        if (value && !strcmp(option, "--ranks")) {
            error = read_number(option, value, 1, &plan->ranks);
        } else if (value && !strcmp(option, "--hosts")) {
            error = read_number(option, value, 1, &plan->hosts);
        } else if (value && !strcmp(option, "--locked-memory")) {
            error = read_limit(value, &plan->locked_limit);
        } else if (value && !strcmp(option, "--mca") && arguments[2]) {
            error = settings_give_option(value, arguments[2]);
            arguments++;
        } else {
            error = FAIL(SL_ERR_ARG, "'%s' is unknown or lacks a value; see `sluice plan --help`",
                         option);
        }
        if (error) return error;
    }
    if (!plan->ranks) return FAIL(SL_ERR_ARG, "plan needs --ranks N");
    if (plan->hosts <= plan->ranks) return SL_SUCCESS;
    return FAIL(SL_ERR_ARG, "--hosts is %ld, and must be at most --ranks (%ld)", plan->hosts,
                plan->ranks);
}

static void print_bytes(const char *label, size_t bytes) {
    printf("  %-34s %zu KiB\n", label, (bytes + 1023) / 1024);
}

static void print_ports(const struct verbs_survey *survey) {
    puts("\nVerbs ports on this host");
    if (!survey->count) printf("  none: %s\n", survey->absence);
    for (const struct verbs_port *port = survey->ports; port < survey->ports + survey->count;
         port++)
        printf("  %s (vendor 0x%x, part %u): %s%s\n", port->name, port->vendor, port->part,
               port == survey->chosen ? "chosen" : "passed over: ", port->passed_over);
}

static void print_parameters(const struct parameters *parameters) {
    for (int key = 0; key < PARAMETER_KEYS; key++) {
        if (!parameter_setting(key) || parameters->at[key].value == PARAMETER_UNSET) continue;
        char value[QUEUES_TEXT];
        parameter_format(parameters, key, value);
        printf("  %s = %s  (%s)\n", parameter_setting(key), value, parameters->at[key].source);
    }
}

static void print_sizing(const struct verbs_sizing *sizing, struct verbs_demand demand) {
    size_t peers = (size_t)demand.peers;
    puts("\nEach rank, over verbs");
    printf("  %-34s %zu\n", "queue pairs", peers * (size_t)sizing->queue_pairs_per_peer + 1);
    print_bytes("registered at start", sizing->registered_at_start);
    print_bytes("registered for each peer", sizing->registered_per_peer);
    print_bytes("registered at most", sizing->registered_at_most);
    print_bytes("the driver's queues, estimated",
                sizing->locked_at_most - sizing->registered_at_most);
    print_bytes("messages in transit by RDMA, up to", sizing->rdma_bytes);
    if (demand.locked_limit == SIZE_MAX)
        printf("  %-34s unlimited\n", "locked-memory limit");
    else
        print_bytes("locked-memory limit", demand.locked_limit);
    if (sizing->fits) return;
    print_bytes("limit needed to start", sizing->locked_to_start);
    print_bytes("limit needed for all connections", sizing->locked_at_most);
    puts("  Direct connections to all peers do not fit.");
}

static int plan_verbs(struct verbs_demand demand) {
    struct verbs_survey survey;
    struct verbs_sizing sizing;
    int error = verbs_preview(demand, &survey, &sizing);
    if (!error) {
        print_ports(&survey);
        printf("\nVerbs values for %s\n",
               survey.chosen ? survey.chosen->name : "an unlisted device");
        print_parameters(&sizing.parameters);
        print_sizing(&sizing, demand);
    }
    free(survey.ports);
    return error;
}

static int print_plan(const struct plan *plan) {
    long local = settings_allow_transport("shm") ? plan->ranks / plan->hosts : 1;
    struct verbs_demand demand = {(int)(plan->ranks - local), plan->locked_limit};
    printf("Ranks: %ld. Hosts: %ld. If every rank talks to every other:\n", plan->ranks,
           plan->hosts);
    printf("  %-34s %d\n", "network connections for each rank", demand.peers);
    if (!demand.peers) return SL_SUCCESS;
    if (settings_allow_transport("tcp"))
        printf("\nEach rank, over TCP\n  %-34s %d\n", "descriptors for connections", demand.peers);
    return settings_allow_transport("verbs") ? plan_verbs(demand) : SL_SUCCESS;
}

int command_plan(char **arguments) {
    struct plan plan = {.hosts = 1, .locked_limit = verbs_locked_limit()};
    if (!read_options(arguments, &plan) && !settings_load_for_launcher() && !print_plan(&plan))
        return EXIT_SUCCESS;
    warn_user("%s", error_detail());
    return EXIT_USAGE;
}
