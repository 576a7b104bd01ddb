#include "transport/fabric/provider.h"

#include "base/environment.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/settings.h"
#include "base/word.h"
#include "boot/boot.h"
#include "transport/address.h"
#include "transport/fabric/fabric.h"

#include <ctype.h>
#include <dlfcn.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

enum { OFFERS_TEXT = 320, LEAST_UNIVERSE = 16 };

struct libfabric libfabric;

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
    /* a cache of registrations hooks the allocator, */
    environment_set("FI_MR_CACHE_MAX_COUNT", "0", false);
    /* and that provider's thread spins. */
    environment_set("FI_SOCKETS_PE_WAITTIME", "0", false);
}

/* The job's size, and then its identifier for each provider that needs one. */
static struct {
    const char *name;
    bool is_ours;
} job_variables[] = {{.name = "FI_UNIVERSE_SIZE"},
                     {.name = "FI_PSM_UUID"},
                     {.name = "FI_PSM2_UUID"},
                     {.name = "FI_PSM3_UUID"},
                     {.name = "FI_OPX_UUID"}};

void provider_describe_job(void) {
    char size[24], identifier[40];
    snprintf(size, sizeof size, "%zu", max_size((size_t)job.size, LEAST_UNIVERSE));
    snprintf(identifier, sizeof identifier, "%08" PRIx32 "-0000-4000-8000-0000%08" PRIx32, job.id,
             job.id);
    for (size_t i = 0; i < COUNT_OF(job_variables); i++) {
        job_variables[i].is_ours = !getenv(job_variables[i].name);
        environment_set(job_variables[i].name, i ? identifier : size, false);
    }
}

void provider_withdraw_job(void) {
    for (size_t i = 0; i < COUNT_OF(job_variables); i++)
        if (job_variables[i].is_ours) unsetenv(job_variables[i].name);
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

/* Asks for little: no order, no atomics, and no local memory for the caller to register. */
static struct fi_info *list_offers(const char *provider, uint64_t more_caps) {
    struct fi_info *hints = must_have(libfabric.dupinfo(NULL)), *offers = NULL;
    hints->caps = FI_MSG | more_caps;
    hints->mode = FI_CONTEXT | FI_CONTEXT2;
    hints->ep_attr->type = FI_EP_RDM;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
    hints->domain_attr->mr_mode =
        FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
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

/* These providers listen on the host's own network stack, where the settings for TCP hold. */
static bool is_ruled_out(const struct fi_info *offer) {
    struct word rest = word_of(offer->fabric_attr->prov_name), core;
    word_next(&rest, ";", &core);
    if (!addresses_are_restricted() || word_choice("tcp net sockets udp", core) < 0) return false;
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
            if (!strcmp(offer->domain_attr->name, settings.fabric_domain)) return offer;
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

/* Whether a provider has RMA plays no part in choosing it. */
static struct fi_info *best_of(const char *provider, bool between_hosts) {
    struct fi_info *offers = list_offers(provider, 0), *copy = NULL;
    const struct fi_info *best = pick(offers, between_hosts);
    if (best) {
        struct fi_info *with_rma = list_offers(best->fabric_attr->prov_name, FI_RMA);
        const struct fi_info *better = pick(with_rma, between_hosts);
        bool same = better &&
                    !strcmp(better->fabric_attr->prov_name, best->fabric_attr->prov_name) &&
                    !strcmp(better->domain_attr->name, best->domain_attr->name);
        copy = must_have(libfabric.dupinfo(same ? better : best));
        libfabric.freeinfo(with_rma);
    }
    libfabric.freeinfo(offers);
    return copy;
}

static const char *wanted_providers(void) {
    if (*settings.fabric_provider || settings_subset_has("fabric_interface", "ofi"))
        return settings.fabric_provider;
    bool psm2 = settings_subset_has("fabric_interface", "psm2");
    return !settings_subset_has("fabric_interface", "psm") ? psm2 ? "psm2" : ""
           : psm2                                          ? "psm2,psm"
                                                           : "psm";
}

static int fail_listing_offers(const char *wanted, bool between_hosts) {
    char text[OFFERS_TEXT] = "", item[OFFERS_TEXT];
    struct fi_info *offers = list_offers(NULL, 0);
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

int provider_choose(bool between_hosts, struct fi_info **chosen) {
    int error = load_library();
    if (error) return error;
    const char *wanted = wanted_providers();
    *chosen = *wanted ? NULL : best_of(NULL, between_hosts);
    char *names = must_have(strdup(wanted));
    for (char *letter = names; *letter; letter++) *letter = (char)tolower((unsigned char)*letter);
    for (char *rest = names, *name; !*chosen && (name = strsep(&rest, ", \t"));)
        if (*name) *chosen = best_of(name, between_hosts);
    free(names);
    return *chosen ? SL_SUCCESS : fail_listing_offers(wanted, between_hosts);
}

int fabric_survey(char *text, size_t room) {
    if (!settings_allow_transport("fabric"))
        return FAIL(SL_ERR_OTHER, "used only when asked for, as with --mca mtl ofi");
    struct fi_info *chosen;
    int error = provider_choose(true, &chosen);
    if (error) return error;
    snprintf(text, room, "provider %s on %s", chosen->fabric_attr->prov_name,
             chosen->domain_attr->name);
    libfabric.freeinfo(chosen);
    return SL_SUCCESS;
}
