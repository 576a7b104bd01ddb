/* Lists this host's ports, and chooses one. */
#include "base/error.h"
#include "base/settings.h"
#include "base/word.h"
#include "transport/adapters.h"
#include "transport/verbs/rdma/library.h"
#include "transport/verbs/verbs.h"

#include <endian.h>
#include <errno.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>

enum { GIDS_SEARCHED = 256, MOST_READS_IN_FLIGHT = 16, FULL_MEMBER = 0x8000 };

/* Whether a list names the port or its device. */
static bool is_listed(const char *list, const char *port) {
    for (struct word rest = word_of(list), word; word_next(&rest, ", \t", &word);)
        if (!strncasecmp(port, word.start, word.length) && strchr(":", port[word.length]))
            return true;
    return false;
}

/* An address that is routed beats a link-local one, which every port has. */
static int gid_merit(const struct ibv_gid_entry *entry) {
    struct in6_addr address;
    memcpy(&address, entry->gid.raw, sizeof address);
    return 4 * !IN6_IS_ADDR_LINKLOCAL(&address) + 2 * (entry->gid_type == IBV_GID_TYPE_ROCE_V2) +
           !!IN6_IS_ADDR_V4MAPPED(&address);
}

static bool choose_gid(struct ibv_context *context, int table_length, struct verbs_port *port) {
    int wanted = (int)settings.verbs_gid_index, best = -1;
    if (!port->ethernet) wanted = 0;
    for (int index = 0; index < table_length && index < GIDS_SEARCHED; index++) {
        struct ibv_gid_entry entry;
        if ((wanted >= 0 && index != wanted) ||
            library_query_gid(context, port->number, index, &entry) || gid_merit(&entry) <= best)
            continue;
        best = gid_merit(&entry);
        port->gid_index = (uint8_t)index;
        /* A subnet's prefix, or all but the last byte of an IPv4 address. */
        if (IN6_IS_ADDR_V4MAPPED((const struct in6_addr *)entry.gid.raw))
            port->network[0] = be64toh(entry.gid.global.interface_id) >> 8;
        else
            port->network[0] = entry.gid.global.subnet_prefix;
    }
    return best >= 0;
}

static long partition_asked(void) {
    char *end;
    long key = strtol(settings.verbs_partition_key, &end, 0);
    return *end || key < 0 || key > UINT16_MAX ? -1 : key & ~FULL_MEMBER;
}

/* Two limited members cannot talk, so the port's full key is better than its limited one. */
static bool choose_partition(struct ibv_context *context, int table_length,
                             struct verbs_port *port) {
    bool found = !partition_asked();
    for (int index = 0; partition_asked() && index < table_length; index++) {
        __be16 key;
        if (ibv.query_pkey(context, port->number, index, &key) ||
            (be16toh(key) & ~FULL_MEMBER) != partition_asked())
            continue;
        if (!found || be16toh(key) & FULL_MEMBER) port->partition_index = (uint16_t)index;
        found = true;
    }
    return found;
}

/* False, with the reason recorded, if the port is of no use. */
static bool examine(struct ibv_context *context, struct verbs_port *port) {
    struct ibv_port_attr state;
    int cause = library_query_port(context, port->number, &state);
    if (cause) return FAIL(false, "it cannot be queried: %s", strerror(cause));
    port->ethernet = state.link_layer == IBV_LINK_LAYER_ETHERNET;
    const struct parameter *ignore = &port->parameters.at[PARAMETER_IGNORE_DEVICE];
    if (*settings.verbs_include && !is_listed(settings.verbs_include, port->name))
        return FAIL(false, "the setting verbs_include leaves it out");
    if (is_listed(settings.verbs_exclude, port->name))
        return FAIL(false, "the setting verbs_exclude names it");
    if (ignore->value > 0) return FAIL(false, "ignore_device is set at %s", ignore->source);
    if (context->device->transport_type != IBV_TRANSPORT_IB)
        return FAIL(false, "it is neither InfiniBand nor RoCE; libfabric may drive it");
    if (state.state != IBV_PORT_ACTIVE)
        return FAIL(false, "it is not active; check the cable and the subnet manager");
    if (!choose_gid(context, state.gid_tbl_len, port))
        return FAIL(false, "it has no address (GID) that the setting verbs_gid_index allows");
    if (!choose_partition(context, state.pkey_tbl_len, port))
        return FAIL(false, "it is not in the partition that verbs_partition_key names");
    port->is_routed = port->ethernet || state.flags & IBV_QPF_GRH_REQUIRED;
    port->network[1] = (uint64_t)state.sm_lid << 32 | (uint64_t)state.active_speed << 16 |
                       (uint64_t)state.active_width << 8 | state.link_layer;
    port->network[2] = (uint64_t)port->vendor << 32 | port->part;
    parameter_default(&port->parameters, PARAMETER_MTU, 128 << state.active_mtu,
                      "the port's active MTU");
    return true;
}

static struct verbs_port *add_port(struct verbs_survey *survey) {
    survey->ports = reallocarray(survey->ports, (size_t)++survey->count, sizeof *survey->ports);
    if (!survey->ports) fatal("out of memory for the list of RDMA ports");
    return memset(&survey->ports[survey->count - 1], 0, sizeof *survey->ports);
}

static int survey_device(struct ibv_device *device, bool aloud, struct verbs_survey *survey) {
    struct ibv_context *context = ibv.open_device(device);
    struct ibv_device_attr facts = {0};
    int cause = context ? ibv.query_device(context, &facts) : errno, error = SL_SUCCESS;
    if (cause) {
        struct verbs_port *port = add_port(survey);
        snprintf(port->name, sizeof port->name, "%s", device->name);
        snprintf(port->passed_over, REASON_TEXT, "it cannot be opened: %s", strerror(cause));
    }
    for (int number = 1; !cause && !error && number <= facts.phys_port_cnt; number++) {
        struct verbs_port *port = add_port(survey);
        snprintf(port->name, sizeof port->name, "%s:%hhu", device->name, (uint8_t)number);
        port->number = (uint8_t)number;
        port->vendor = facts.vendor_id;
        port->part = facts.vendor_part_id;
        port->queue_pairs = (uint32_t)facts.max_qp;
        port->completions = (uint32_t)facts.max_cqe;
        port->has_atomics = facts.atomic_cap != IBV_ATOMIC_NONE;
        port->has_shared_queues = facts.max_srq;
        port->reads_in_flight = (uint8_t)min_size(
            min_size((size_t)facts.max_qp_rd_atom, (size_t)facts.max_qp_init_rd_atom),
            MOST_READS_IN_FLIGHT);
        error = parameters_for_device(port->vendor, port->part, aloud && survey->count == 1,
                                      &port->parameters);
        if (!error && !examine(context, port))
            snprintf(port->passed_over, REASON_TEXT, "%s", error_detail());
    }
    if (context) ibv.close_device(context);
    return error;
}

static bool is_better(const struct verbs_port *port, const struct verbs_port *than,
                      const struct adapters *adapters) {
    const struct adapter *own = adapters_find(adapters, port->name),
                         *other = adapters_find(adapters, than->name);
    if (port->ethernet != than->ethernet) return than->ethernet;
    return own && other && own->gigabits > other->gigabits;
}

static void choose(struct verbs_survey *survey) {
    struct adapters adapters;
    adapters_survey(&adapters);
    struct verbs_port *end = survey->ports + survey->count, *best = NULL, *equals[ADAPTERS_MAX];
    const char *names[ADAPTERS_MAX];
    int count = 0, rails[RAILS];
    for (struct verbs_port *port = survey->ports; port < end; port++)
        if (!*port->passed_over && (!best || is_better(port, best, &adapters))) best = port;
    for (struct verbs_port *port = survey->ports; best && port < end; port++) {
        if (*port->passed_over) continue;
        bool is_equal =
            count < ADAPTERS_MAX && !memcmp(port->network, best->network, sizeof best->network);
        snprintf(port->passed_over, REASON_TEXT, "%s",
                 is_equal ? "it is left to the host's other ranks"
                          : "it is on another network than the best port, or slower");
        if (!is_equal) continue;
        equals[count] = port;
        names[count++] = port->name;
    }
    survey->rail_count = count ? adapters_deal(&adapters, names, count, rails) : 0;
    for (int rail = 0; rail < survey->rail_count; rail++) {
        survey->rails[rail] = equals[rails[rail]];
        *survey->rails[rail]->passed_over = '\0';
    }
}

int verbs_survey(bool aloud, struct verbs_survey *survey) {
    *survey = (struct verbs_survey){0};
    if (partition_asked() < 0)
        return FAIL(SL_ERR_ARG, "%s: verbs_partition_key is '%s', and must be from 0 to 0xffff",
                    setting_source(settings_find("verbs_partition_key")),
                    settings.verbs_partition_key);
    if (library_load()) {
        snprintf(survey->absence, REASON_TEXT, "%s", error_detail());
        return SL_SUCCESS;
    }
    int count = 0, error = SL_SUCCESS;
    struct ibv_device **devices = ibv.get_device_list(&count);
    for (int index = 0; devices && !error && index < count; index++)
        error = survey_device(devices[index], aloud, survey);
    if (devices) ibv.free_device_list(devices);
    if (survey->count)
        choose(survey);
    else
        strcpy(survey->absence, "libibverbs has no driver for the devices (ibverbs-providers)");
    return error;
}
