#include "transport/fabric/provider.h"

#include "base/environment.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/settings.h"
#include "base/word.h"
#include "boot/boot.h"
#include "transport/adapters.h"
#include "transport/address.h"
#include "transport/survey.h"

#include <ctype.h>
#include <dlfcn.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

enum { OFFERS_TEXT = 320, LEAST_UNIVERSE = 16 };

/* FI_PROGRESS_CONTROL_UNIFIED, which older headers lack. It spares a provider all of its locks. */
#define PROGRESS_UNIFIED ((enum fi_progress)3)

struct libfabric libfabric;

/* From the providers' manuals. The rest are served only while polled, and their descriptors may
 * wake nobody. Most that offer atomics have the target's processor carry them out, and in
 * libfabric 1.17 those of tcp, net and shm give wrong results. */
static const char WAKING[] = "tcp net sockets udp verbs";
static const char UNAIDED_DATA[] = "cxi efa verbs", UNAIDED_ATOMICS[] = "cxi";

/* Those that have been seen to go on when a peer dies. libfabric does not promise that any does. */
static const char OUTLIVING[] = "tcp net sockets verbs";

uint64_t provider_job_key(void) {
    static const unsigned char purpose[] = "libfabric";
    unsigned char digest[crypto_auth_hmacsha256_BYTES];
    crypto_auth_hmacsha256(digest, purpose, sizeof purpose, job.secret);
    uint64_t key;
    memcpy(&key, digest, sizeof key);
    return key;
}

/* Variables are libfabric's only way to be configured. Those that the user has set stand. */
static void set_defaults(void) {
    /* Or PSM takes over the program's signals, */
    environment_set("IPATH_NO_BACKTRACE", "1", false);
    /* and pins each rank to a core of its own choice, */
    environment_set("IPATH_NO_CPUAFFINITY", "1", false);
    environment_set("HFI_NO_CPUAFFINITY", "1", false);
    environment_set("PSM3_NO_CPUAFFINITY", "1", false);
    /* Slingshot stops taking messages once its own matching lists are full, */
    environment_set("FI_CXI_RX_MATCH_MODE", "hybrid", false);
    /* and that provider's thread spins. */
    environment_set("FI_SOCKETS_PE_WAITTIME", "0", false);
    /* It also leaves half a header unread, which in a small buffer can shut TCP's window for good.
     */
    environment_set("FI_SOCKETS_MAX_BUF_SZ", "2097152", false);
}

static char universe[24], identifier[40];
static struct default_variable job_variables[] = {
    {"FI_UNIVERSE_SIZE", universe, false}, {"FI_PSM_UUID", identifier, false},
    {"FI_PSM2_UUID", identifier, false},   {"FI_PSM3_UUID", identifier, false},
    {"FI_OPX_UUID", identifier, false},    {0}};

void provider_describe_job(void) {
    snprintf(universe, sizeof universe, "%zu", max_size((size_t)job.size, LEAST_UNIVERSE));
    snprintf(identifier, sizeof identifier, "%08" PRIx32 "-0000-4000-8000-0000%08" PRIx32, job.id,
             job.id);
    environment_set_defaults(job_variables);
}

void provider_withdraw_job(void) {
    environment_withdraw(job_variables);
}

/* Never unloaded: providers leave threads and destructors behind. */
static int load_library(void) {
    set_defaults();
    void *library = dlopen(settings.fabric_library, RTLD_LAZY);
#define FIND(name) &&(libfabric.name = dlsym(library, "fi_" #name))
    if (library EACH_FABRIC_FUNCTION(FIND)) return SL_SUCCESS;
    return FAIL(SL_ERR_OTHER, "cannot load libfabric (%s); set fabric_library to its path",
                dlerror());
}

/* Asks for little: no order, and no local memory for the caller to register. */
static struct fi_info *list_offers(const char *provider, uint64_t more_caps, bool unified) {
    struct fi_info *hints = must_have(libfabric.dupinfo(NULL)), *offers = NULL;
    hints->caps = FI_MSG | more_caps;
    hints->mode = FI_CONTEXT | FI_CONTEXT2;
    hints->ep_attr->type = FI_EP_RDM;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
    hints->domain_attr->mr_mode = FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY |
                                  FI_MR_ENDPOINT | (more_caps & FI_HMEM ? FI_MR_HMEM : 0);
    if (unified)
        hints->domain_attr->control_progress = hints->domain_attr->data_progress = PROGRESS_UNIFIED;
    if (provider) hints->fabric_attr->prov_name = must_have(strdup(provider));
    size_t version = min_size(libfabric.version(), FI_VERSION(FI_MAJOR_VERSION, FI_MINOR_VERSION));
    int status = libfabric.getinfo((uint32_t)version, NULL, NULL, 0, hints, &offers);
    libfabric.freeinfo(hints);
    return status ? NULL : offers;
}

static bool is_loopback(const struct fi_info *offer) {
    return !strcmp(offer->domain_attr->name, "lo");
}

static bool stays_on_host(const struct fi_info *offer) {
    const char *provider = offer->fabric_attr->prov_name;
    const struct sockaddr_in6 *address = offer->src_addr;
    return is_loopback(offer) || !strcmp(provider, "shm") || !strcmp(provider, "sm2") ||
           (offer->addr_format == FI_SOCKADDR_IN6 && address &&
            IN6_IS_ADDR_LINKLOCAL(&address->sin6_addr));
}

/* Goes by the provider at the bottom, as in verbs;ofi_rxm. */
static bool is_among(const char *providers, const struct fi_info *offer) {
    struct word rest = word_of(offer->fabric_attr->prov_name), core;
    return word_next(&rest, ";", &core) && word_choice(providers, core) >= 0;
}

static bool is_named(const struct fi_info *offer) {
    return word_choice(settings.fabric_domain, word_of(offer->domain_attr->name)) >= 0;
}

/* These providers listen on the host's own network stack, where the settings for TCP hold. */
static bool is_ruled_out(const struct fi_info *offer) {
    if (!addresses_are_restricted() || !is_among("tcp net sockets udp", offer)) return false;
    struct addresses allowed;
    struct in6_addr address;
    return addresses_of_this_host(&allowed, NULL) ||
           !address_of_socket(offer->src_addr, &address) || !addresses_contain(&allowed, &address);
}

/* The first that will do, since libfabric lists the best first. A job on one host keeps to
 * loopback if that provider has it. */
static const struct fi_info *pick(const struct fi_info *offers, bool between_hosts) {
    const struct fi_info *first = NULL;
    for (const struct fi_info *offer = offers; offer; offer = offer->next) {
        if (*settings.fabric_domain) {
            if (is_named(offer)) return offer;
        } else if (between_hosts) {
            if (!stays_on_host(offer) && !is_ruled_out(offer)) return offer;
        } else {
            if (!first) first = offer;
            if (is_loopback(offer) &&
                !strcmp(offer->fabric_attr->prov_name, first->fabric_attr->prov_name))
                return offer;
        }
    }
    return first;
}

/* Whether another domain leads to the same network as the best one, and as fast. */
static bool is_equal_to(const struct fi_info *best, const struct fi_info *offer,
                        const struct adapters *adapters) {
    if (strcmp(offer->fabric_attr->prov_name, best->fabric_attr->prov_name) != 0 ||
        offer->addr_format != best->addr_format)
        return false;
    if (*settings.fabric_domain) return is_named(offer);
    const struct adapter *own = adapters_find(adapters, offer->domain_attr->name),
                         *first = adapters_find(adapters, best->domain_attr->name);
    return own && first && own->gigabits == first->gigabits &&
           !strcmp(offer->fabric_attr->name, best->fabric_attr->name);
}

static void take_rails(const struct fi_info *best, struct provider *chosen) {
    struct adapters adapters;
    adapters_survey(&adapters);
    const struct fi_info *equals[ADAPTERS_MAX] = {best};
    const char *names[ADAPTERS_MAX] = {best->domain_attr->name};
    int count = 1, rails[RAILS];
    for (const struct fi_info *offer = best; offer && count < ADAPTERS_MAX; offer = offer->next) {
        int index = 0;
        while (index < count && strcmp(names[index], offer->domain_attr->name) != 0) index++;
        if (index < count || !is_equal_to(best, offer, &adapters)) continue;
        equals[count] = offer;
        names[count++] = offer->domain_attr->name;
    }
    unsigned offered = (best->caps & FI_RMA ? RDMA_GET | RDMA_PUT : 0) |
                       (best->caps & FI_ATOMIC ? RDMA_ATOMICS : 0),
             trusted = (is_among(UNAIDED_DATA, best) ? RDMA_GET | RDMA_PUT : 0) |
                       (is_among(UNAIDED_ATOMICS, best) ? RDMA_ATOMICS : 0);
    *chosen = (struct provider){.rail_count = adapters_deal(&adapters, names, count, rails),
                                .window_kinds = adapter_window_kinds(offered, trusted),
                                .wakes = is_among(WAKING, best)};
    chosen->rdma_kinds = (offered & ~(unsigned)RDMA_ATOMICS) | chosen->window_kinds;
    snprintf(chosen->title, sizeof chosen->title, "libfabric's provider %s on",
             best->fabric_attr->prov_name);
    for (int rail = 0; rail < chosen->rail_count; rail++) {
        size_t used = strlen(chosen->title);
        snprintf(chosen->title + used, sizeof chosen->title - used, "%s %s", rail ? "," : "",
                 names[rails[rail]]);
        chosen->rails[rail] = must_have(libfabric.dupinfo(equals[rails[rail]]));
    }
}

/* What a provider offers besides messages plays no part in choosing it. */
static void take_best(const char *provider, bool between_hosts, struct provider *chosen) {
    struct fi_info *offers = list_offers(provider, 0, false);
    const struct fi_info *best = pick(offers, between_hosts);
    bool wants_atomics =
        best &&
        adapter_window_kinds(RDMA_ATOMICS, is_among(UNAIDED_ATOMICS, best) ? RDMA_ATOMICS : 0);
    static const struct {
        uint64_t caps;
        bool unified;
    } extras[] = {
        {FI_RMA | FI_ATOMIC, true}, {FI_RMA | FI_ATOMIC, false}, {FI_RMA, true}, {FI_RMA, false}};
    for (size_t i = 0; best && !chosen->rail_count && i < COUNT_OF(extras); i++) {
        if ((extras[i].caps & FI_ATOMIC && !wants_atomics) ||
            (extras[i].unified && libfabric.version() < FI_VERSION(2, 0)))
            continue;
        const char *name = best->fabric_attr->prov_name;
        struct fi_info *richer =
            gpus.possible && settings.gpu_rdma == GPU_SUPPORT_ON
                ? list_offers(name, extras[i].caps | FI_HMEM, extras[i].unified)
                : NULL;
        if (!richer) richer = list_offers(name, extras[i].caps, extras[i].unified);
        const struct fi_info *better = pick(richer, between_hosts);
        if (better && !strcmp(better->fabric_attr->prov_name, name) &&
            !strcmp(better->domain_attr->name, best->domain_attr->name))
            take_rails(better, chosen);
        libfabric.freeinfo(richer);
    }
    if (best && !chosen->rail_count) take_rails(best, chosen);
    libfabric.freeinfo(offers);
}

static const char *providers_for_adapter(void) {
    struct adapters adapters;
    adapters_survey(&adapters);
    return adapter_kind_providers(adapters_best_kind(&adapters));
}

bool provider_is_wanted(void) {
    enum wish wish = settings_wish("fabric");
    return wish == WISH_ONLY ||
           (wish != WISH_NEVER && settings_wish("ucx") <= WISH_NONE && providers_for_adapter());
}

static const char *wanted_providers(void) {
    if (*settings.fabric_provider) return settings.fabric_provider;
    if (settings_wish("fabric") != WISH_ONLY)
        return getenv("FI_PROVIDER") || !providers_for_adapter() ? "" : providers_for_adapter();
    if (settings_subset_has("fabric_interface", "ofi")) return "";
    bool psm2 = settings_subset_has("fabric_interface", "psm2");
    return !settings_subset_has("fabric_interface", "psm") ? psm2 ? "psm2" : ""
           : psm2                                          ? "psm2,psm"
                                                           : "psm";
}

static int fail_listing_offers(const char *wanted, bool between_hosts) {
    char text[OFFERS_TEXT] = "", item[OFFERS_TEXT];
    struct fi_info *offers = list_offers(NULL, 0, false);
    for (const struct fi_info *offer = offers; offer; offer = offer->next) {
        size_t used = strlen(text);
        snprintf(item, sizeof item, ", %s on %s", offer->fabric_attr->prov_name,
                 offer->domain_attr->name);
        if (!strstr(text, item) && used + strlen(item) < sizeof text)
            memcpy(text + used, item, strlen(item) + 1);
    }
    libfabric.freeinfo(offers);
    const char *domain = settings.fabric_domain, *filter = getenv("FI_PROVIDER");
    return FAIL(SL_ERR_OTHER,
                "libfabric has no provider%s%s%s%s%s; see the settings fabric_provider%s and "
                "fabric_domain. %s offers %s",
                *wanted ? " " : "", wanted, *domain ? " on " : "", domain,
                between_hosts && !*domain ? " that reaches other hosts" : "",
                addresses_are_restricted() ? ", tcp_include, tcp_exclude" : "",
                filter ? "With FI_PROVIDER as it is set, it" : "It", *text ? text + 2 : "nothing");
}

int provider_choose(bool between_hosts, struct provider *chosen) {
    int error = load_library();
    if (error) return error;
    const char *wanted = wanted_providers();
    *chosen = (struct provider){0};
    if (!*wanted) take_best(NULL, between_hosts, chosen);
    char *names = must_have(strdup(wanted));
    for (char *letter = names; *letter; letter++) *letter = (char)tolower((unsigned char)*letter);
    for (char *rest = names, *name; !chosen->rail_count && (name = strsep(&rest, ", \t"));)
        if (*name) take_best(name, between_hosts, chosen);
    free(names);
    if (!chosen->rail_count) return fail_listing_offers(wanted, between_hosts);
    if (!job.survives || is_among(OUTLIVING, chosen->rails[0])) return SL_SUCCESS;
    provider_free(chosen);
    return FAIL(SL_ERR_OTHER,
                "%s is not known to outlive a dead rank; choose among these providers: %s",
                chosen->title, OUTLIVING);
}

void provider_free(struct provider *provider) {
    while (provider->rail_count) libfabric.freeinfo(provider->rails[--provider->rail_count]);
}

int fabric_survey(bool between_hosts, struct network_preview *preview) {
    if (!provider_is_wanted())
        return FAIL(SL_ERR_OTHER, "used only when asked for, as with --mca mtl ofi, or for "
                                  "Slingshot, EFA, Omni-Path or iWARP");
    struct provider chosen;
    int error = provider_choose(between_hosts, &chosen);
    if (error) return error;
    snprintf(preview->title, sizeof preview->title, "%s", chosen.title);
    preview->window_kinds = chosen.window_kinds;
    provider_free(&chosen);
    return SL_SUCCESS;
}
