#include "transports.h"

#include "base/error.h"
#include "base/settings.h"
#include "transport/address.h"

#include <stdio.h>

static void print_state(const char *transport, const char *state, const char *detail) {
    printf("  %-8s%s%s\n", transport, state, detail);
}

static bool is_allowed(const char *transport) {
    if (settings_allow_transport(transport)) return true;
    if (!settings_leave_out_transport(transport))
        print_state(transport, "passed over: ", "pml or mtl asks for libfabric");
    else
        printf("  %-8spassed over: left out by transports = %s  (%s)\n", transport,
               settings.transports, setting_source(settings_find("transports")));
    return false;
}

static void print_device(const char *name, const char *detail, const char *passed_over) {
    printf("%10s%s (%s): %s%s\n", "", name, detail, *passed_over ? "passed over: " : "chosen",
           passed_over);
}

static void print_fabric(const char *use) {
    char text[2 * REASON_TEXT];
    if (!fabric_survey(text, sizeof text))
        printf("  %-8s%s: %s\n", "fabric", use, text);
    else
        print_state("fabric", "passed over: ", error_detail());
}

static void print_verbs(const struct forecast *forecast, const char *use) {
    if (forecast->chosen_port)
        print_state("verbs", use, "");
    else
        print_state("verbs", "passed over: ",
                    forecast->ports ? "no port can be used" : forecast->verbs.absence);
    for (const struct row *port = forecast->ports; port; port = port->next)
        print_device(port->name, port->value, port->remark);
}

static void print_interface(const char *name, const struct in6_addr *address,
                            const char *passed_over) {
    char text[ADDRESS_TEXT];
    print_device(name, address_format(address, text), passed_over);
}

static int print_tcp(const char *use) {
    struct addresses own;
    int error = addresses_of_this_host(&own, NULL);
    if (error) return error;
    print_state("tcp", use, own.count ? "" : ", but no address here can reach another host");
    return addresses_of_this_host(&own, print_interface);
}

static void print_router(const struct job_shape *shape, bool fits) {
    int peers = shape_demand(shape).remote_peers;
    char mode[16];
    setting_format(settings_find("router"), &settings, mode, sizeof mode);
    printf("  %-8s%s: router = %s; a rank needs %d direct connection%s%s, of a budget of %lld and "
           "%zu descriptors\n",
           "router", router_is_needed(peers, shape->descriptors, fits) ? "used" : "passed over",
           mode, peers, peers == 1 ? "" : "s", fits ? "" : " (too many for verbs here)",
           (long long)settings.router_connection_budget, shape->descriptors);
}

int print_transports(const struct job_shape *shape, const struct forecast *forecast) {
    printf("Transports on this host, for a job with %ld rank%s on %ld host%s\n", shape->ranks,
           shape->ranks == 1 ? "" : "s", shape->hosts, shape->hosts == 1 ? "" : "s");
    const char *use = !shape_demand(shape).peers        ? "not needed by this job"
                      : settings_allow_transport("shm") ? "used between hosts"
                                                        : "used between all ranks";
    if (is_allowed("shm")) print_state("shm", "used within a host", "");
    print_fabric(use);
    if (is_allowed("verbs")) print_verbs(forecast, use);
    int error = SL_SUCCESS;
    if (is_allowed("tcp"))
        error = print_tcp(forecast->chosen_port ? "kept for hosts that verbs cannot reach" : use);
    if (!error) print_router(shape, !forecast->chosen_port || forecast->verbs.needs.direct_fits);
    return error;
}
