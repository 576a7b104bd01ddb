/* `sluice plan`: what a job's network would need if every rank talked to every other. */
#include "base/error.h"
#include "base/settings.h"
#include "commands.h"
#include "info/forecast.h"

#include <stdio.h>
#include <stdlib.h>

static void print_count(const char *label, size_t count) {
    printf("  %-36s %zu\n", label, count);
}

static void print_bytes(const char *label, size_t bytes) {
    if (bytes == SIZE_MAX)
        printf("  %-36s unlimited\n", label);
    else
        printf("  %-36s %zu KiB\n", label, (bytes + 1023) / 1024);
}

static void print_ports_and_values(const struct forecast *forecast) {
    puts("\nVerbs ports on this host");
    if (!forecast->ports) printf("  none: %s\n", forecast->verbs.absence);
    for (const struct row *port = forecast->ports; port; port = port->next)
        printf("  %s (%s): %s%s\n", port->name, port->value,
               *port->remark ? "passed over: " : "chosen", port->remark);
    printf("\nVerbs values for %s\n",
           forecast->chosen_port ? forecast->chosen_port : "an unlisted device");
    for (const struct row *row = forecast->values; row; row = row->next)
        printf("  %s = %s  (%s)\n", row->name, row->value, row->remark);
}

/* Returns the most connections that a rank has. `fits` is as for router_is_needed, and `room` is
 * how many direct ones the network leaves beside the router's. */
static int print_connections(const char *network, const struct job_shape *plan,
                             struct verbs_demand demand, bool fits, int room) {
    if (!router_is_needed(demand.remote_peers, plan->descriptors, fits)) {
        printf("\nOver %s, direct\n", network);
        print_count("connections for each rank", (size_t)demand.peers);
        print_count("connections for each host", (size_t)demand.peers * (size_t)demand.sharers);
        return demand.peers;
    }
    int budget = (int)min_size((size_t)router_direct_budget(plan->descriptors), (size_t)room);
    int most = (int)min_size((size_t)budget + (size_t)demand.routed_peers, (size_t)demand.peers);
    printf("\nOver %s, routed with degree %d\n", network, demand.degree);
    print_count("peers that a rank reaches directly", (size_t)budget);
    print_count("gateways on each host", (size_t)demand.gateways);
    print_count("connections for a gateway", (size_t)most);
    print_count("connections for each other rank", (size_t)budget + (size_t)demand.local_peers);
    print_count("hops between hosts, at most", (size_t)demand.hops);
    print_count("connections for each rank, if direct", (size_t)demand.peers);
    return most;
}

static void print_sizing(const struct verbs_needs *sizing, int peers, size_t locked_limit) {
    print_count("queue pairs", (size_t)peers * sizing->queue_pairs_per_peer + 1);
    print_bytes("registered at start", sizing->registered_at_start);
    print_bytes("registered for each peer", sizing->registered_per_peer);
    print_bytes("registered at most", sizing->registered_at_most);
    print_bytes("the driver's queues, estimated",
                sizing->locked_at_most - sizing->registered_at_most);
    print_bytes("the program's memory, at most", sizing->rdma_bytes);
    print_bytes("locked-memory limit", locked_limit);
    print_bytes("limit needed to start", sizing->locked_to_start);
    print_bytes("limit needed for all connections", sizing->locked_at_most);
    if (!sizing->fits)
        printf("  These connections do not fit %s.\n",
               sizing->locked_at_most > locked_limit ? "the locked-memory limit" : "the device");
}

static int plan_verbs(const struct job_shape *plan, struct verbs_demand demand) {
    const struct forecast *forecast;
    int error = forecast_verbs(plan, &forecast);
    if (error) return error;
    demand.gateways = forecast->verbs.needs.gateways;
    int peers = print_connections("verbs", plan, demand, forecast->verbs.needs.direct_fits,
                                  forecast->verbs.needs.direct_budget);
    print_sizing(&forecast->verbs.needs, peers, plan->locked_limit);
    print_ports_and_values(forecast);
    return SL_SUCCESS;
}

static int print_plan(const struct job_shape *plan) {
    struct verbs_demand demand = shape_demand(plan);
    printf("Ranks: %ld. Hosts: %ld. Every rank talks to every other.\n", plan->ranks, plan->hosts);
    if (!demand.peers) {
        puts("The job needs no network.");
        return SL_SUCCESS;
    }
    if (settings_allow_transport("tcp"))
        print_connections("TCP", plan, demand, true, demand.remote_peers);
    return settings_allow_transport("verbs") ? plan_verbs(plan, demand) : SL_SUCCESS;
}

static int read_options(char **arguments, struct job_shape *plan) {
    int error = SL_SUCCESS;
    while (*arguments && !error) error = shape_take_option(plan, &arguments);
    if (error) return error;
    return plan->ranks ? shape_settle(plan, 1) : FAIL(SL_ERR_ARG, "plan needs --ranks N");
}

int command_plan(char **arguments) {
    struct job_shape plan = shape_of_this_shell();
    if (!read_options(arguments, &plan) && !forecast_load_settings() && !print_plan(&plan))
        return EXIT_SUCCESS;
    warn_user("%s", error_detail());
    return EXIT_USAGE;
}
