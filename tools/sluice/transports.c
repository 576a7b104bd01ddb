#include "transports.h"

#include "base/error.h"
#include "base/settings.h"
#include "transport/adapters.h"
#include "transport/address.h"

#include <stdio.h>

static void print_state(const char *transport, const char *state, const char *detail) {
    printf("  %-8s%s%s\n", transport, state, detail);
}

static bool is_allowed(const char *transport) {
    if (settings_allow_transport(transport)) return true;
    if (settings_wish("fabric") == WISH_ONLY && !settings_leave_out_transport(transport))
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

static void print_window_kinds(unsigned kinds) {
    printf("%10sone-sided: %s\n", "",
           kinds & RDMA_ATOMICS ? "locks, puts, gets and fetches need no help from the target"
           : kinds ? "puts and gets need no help from the target; locks and atomics go by packets, "
                     "as the device's atomics are missing or not trusted"
           : settings.rma_adapter == RMA_ADAPTER_OFF
               ? "by packets, as rma_adapter is off"
               : "by packets, as no adapter is known to carry it out");
}

/* True if the job would use it. */
static bool print_library(const char *name, __typeof__(ucx_survey) *survey, bool between_hosts,
                          const char *use) {
    struct network_preview preview;
    if (survey(between_hosts, &preview)) {
        print_state(name, "passed over: ", error_detail());
        return false;
    }
    printf("  %-8s%s: %s\n", name, use, preview.title);
    print_window_kinds(preview.window_kinds);
    return true;
}

static void print_verbs(const struct forecast *forecast, const char *use) {
    if (forecast->chosen_port)
        print_state("verbs", use, "");
    else
        print_state("verbs", "passed over: ",
                    forecast->ports ? "no port can be used" : forecast->verbs.absence);
    for (const struct row *port = forecast->ports; port; port = port->next)
        print_device(port->name, port->value, port->remark);
    if (forecast->chosen_port) print_window_kinds(forecast->verbs.window_kinds);
}

static void print_adapters(void) {
    struct adapters adapters;
    adapters_survey(&adapters);
    if (adapters.count) puts("Adapters with an active port");
    for (const struct adapter *each = adapters.at; each < adapters.at + adapters.count; each++)
        printf(each->gigabits ? "  %s: %s, %d Gb/s\n" : "  %s: %s\n", each->name,
               adapter_kind_name(each->kind), each->gigabits);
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
    print_adapters();
    printf("Transports on this host, for a job with %ld rank%s on %ld host%s\n", shape->ranks,
           shape->ranks == 1 ? "" : "s", shape->hosts, shape->hosts == 1 ? "" : "s");
    const char *use = !shape_demand(shape).peers        ? "not needed by this job"
                      : settings_allow_transport("shm") ? "used between hosts"
                                                        : "used between all ranks";
    if (is_allowed("shm")) print_state("shm", "used within a host", "");
    static const char spare[] = "kept in case that cannot start";
    bool has_library = print_library("fabric", fabric_survey, shape->hosts > 1, use);
    has_library |= print_library("ucx", ucx_survey, shape->hosts > 1, has_library ? spare : use);
    if (has_library) use = spare;
    if (is_allowed("verbs")) print_verbs(forecast, use);
    int error = SL_SUCCESS;
    bool uses_verbs = forecast->chosen_port && !has_library;
    if (is_allowed("tcp"))
        error = print_tcp(uses_verbs ? "kept for hosts that verbs cannot reach" : use);
    if (!error) print_router(shape, !uses_verbs || forecast->verbs.needs.direct_fits);
    return error;
}
