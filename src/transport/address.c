#include "transport/address.h"

#include "base/error.h"
#include "base/settings.h"
#include "base/word.h"
#include "os/kernel_file.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fnmatch.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAPPED_PREFIX = 12, ADDRESS_BITS = 128, ENTRY_TEXT = 64, UNLISTED = -1 };

const struct in6_addr address_loopback = {.s6_addr = {[10] = 0xff, 0xff, 127, 0, 0, 1}};

static struct in6_addr mapped(struct in_addr v4) {
    struct in6_addr address = address_loopback;
    memcpy(address.s6_addr + MAPPED_PREFIX, &v4, sizeof v4);
    return address;
}

socklen_t address_for_socket(const struct in6_addr *address, uint16_t port,
                             union socket_address *result) {
    if (!IN6_IS_ADDR_V4MAPPED(address)) {
        result->v6 = (struct sockaddr_in6){
            .sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_addr = *address};
        return sizeof result->v6;
    }
    result->v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port)};
    memcpy(&result->v4.sin_addr, address->s6_addr + MAPPED_PREFIX, sizeof result->v4.sin_addr);
    return sizeof result->v4;
}

const char *address_format(const struct in6_addr *address, char text[ADDRESS_TEXT]) {
    return IN6_IS_ADDR_V4MAPPED(address)
               ? inet_ntop(AF_INET, address->s6_addr + MAPPED_PREFIX, text, ADDRESS_TEXT)
               : inet_ntop(AF_INET6, address, text, ADDRESS_TEXT);
}

static bool address_parse(const char *text, struct in6_addr *address) {
    struct in_addr v4;
    if (inet_pton(AF_INET, text, &v4) != 1) return inet_pton(AF_INET6, text, address) == 1;
    *address = mapped(v4);
    return true;
}

int address_common_bits(const struct in6_addr *first, const struct in6_addr *second) {
    for (int word = 0; word < 4; word++) {
        uint32_t difference = ntohl(first->s6_addr32[word] ^ second->s6_addr32[word]);
        if (difference) return 32 * word + __builtin_clz(difference);
    }
    return ADDRESS_BITS;
}

bool addresses_contain(const struct addresses *addresses, const struct in6_addr *address) {
    for (uint32_t index = 0; index < addresses->count; index++)
        if (IN6_ARE_ADDR_EQUAL(&addresses->at[index], address)) return true;
    return false;
}

/* One address of one interface. */
struct candidate {
    const char *name;
    struct in6_addr address;
    int64_t merit;
};

/* An entry is a name, which may have wildcards, an address, or a subnet. False if malformed. */
static bool match_entry(char *entry, const struct candidate *candidate, bool *matches) {
    char *length = strchr(entry, '/');
    if (length) *length++ = '\0';
    struct in6_addr subnet;
    if (!address_parse(entry, &subnet)) {
        *matches = !fnmatch(entry, candidate->name, 0);
        return !length;
    }
    long bits = ADDRESS_BITS;
    if (length) {
        char *end;
        long most = IN6_IS_ADDR_V4MAPPED(&subnet) ? 32 : ADDRESS_BITS;
        long given = strtol(length, &end, 10);
        if (end == length || *end || given < 0 || given > most) return false;
        bits = given + ADDRESS_BITS - most;
    }
    *matches = IN6_IS_ADDR_V4MAPPED(&subnet) == IN6_IS_ADDR_V4MAPPED(&candidate->address) &&
               address_common_bits(&subnet, &candidate->address) >= bits;
    return true;
}

/* Gives the place of the first entry that fits, or UNLISTED. */
static int find_in_list(const char *setting, const char *list, const struct candidate *candidate,
                        int *place) {
    *place = UNLISTED;
    struct word rest = word_of(list), word;
    for (int index = 0; word_next(&rest, ", \t", &word); index++) {
        char entry[ENTRY_TEXT];
        bool matches;
        if (snprintf(entry, sizeof entry, "%.*s", (int)word.length, word.start) >= ENTRY_TEXT ||
            !match_entry(entry, candidate, &matches))
            return FAIL(SL_ERR_OTHER,
                        "the setting %s has \"%.*s\", which is neither an interface's name nor a "
                        "subnet such as 10.1.0.0/16",
                        setting, (int)word.length, word.start);
        if (matches && *place == UNLISTED) *place = index;
    }
    return SL_SUCCESS;
}

/* In Mb/s, or 0 if the interface does not say. */
static int64_t speed_of(const char *name) {
    char text[ENTRY_TEXT];
    kernel_file_read(text, sizeof text, "/sys/class/net/%s/speed", name);
    long speed = strtol(text, NULL, 10);
    return speed > 0 && speed < INT32_MAX ? speed : 0;
}

/* The user's order counts first. Then tunnels come last, and faster links and IPv4 first. */
static int64_t merit_of(const struct ifaddrs *interface, const struct in6_addr *address,
                        int place) {
    int64_t speed = interface->ifa_flags & IFF_POINTOPOINT ? -1 : speed_of(interface->ifa_name);
    return -place * ((int64_t)1 << 40) + 2 * speed + IN6_IS_ADDR_V4MAPPED(address);
}

bool address_of_socket(const void *socket_address, struct in6_addr *address) {
    const union socket_address *given = socket_address;
    if (!given) return false;
    if (given->any.sa_family == AF_INET)
        *address = mapped(given->v4.sin_addr);
    else if (given->any.sa_family == AF_INET6)
        *address = given->v6.sin6_addr;
    else
        return false;
    return true;
}

static const char *why_passed_over(const struct ifaddrs *interface, const struct in6_addr *address,
                                   int included, int excluded) {
    if (!(interface->ifa_flags & IFF_RUNNING)) return "it is down";
    if (IN6_IS_ADDR_LINKLOCAL(address)) return "it is link-local";
    if (IN6_IS_ADDR_LOOPBACK(address) ||
        address_common_bits(address, &address_loopback) >= 8 * MAPPED_PREFIX + 8)
        return "it reaches only this host";
    if (excluded != UNLISTED) return "it is in tcp_exclude";
    return included == UNLISTED && *settings.tcp_include ? "it is not in tcp_include" : "";
}

/* Keeps the best ADDRESSES_MAX, in order. */
static void insert(struct addresses *own, int64_t *merits, const struct candidate *candidate) {
    uint32_t place = own->count;
    if (own->count < ADDRESSES_MAX) own->count++;
    for (; place && merits[place - 1] < candidate->merit; place--) {
        if (place == ADDRESSES_MAX) continue;
        merits[place] = merits[place - 1];
        own->at[place] = own->at[place - 1];
    }
    if (place == ADDRESSES_MAX) return;
    merits[place] = candidate->merit;
    own->at[place] = candidate->address;
}

int addresses_of_this_host(struct addresses *own, address_note *note) {
    struct ifaddrs *interfaces;
    if (getifaddrs(&interfaces))
        return FAIL(SL_ERR_OTHER, "cannot list the network interfaces: %s", strerror(errno));
    *own = (struct addresses){0};
    int64_t merits[ADDRESSES_MAX];
    int error = SL_SUCCESS;
    for (struct ifaddrs *each = interfaces; each; each = each->ifa_next) {
        struct candidate candidate = {.name = each->ifa_name};
        if (!address_of_socket(each->ifa_addr, &candidate.address)) continue;
        int included, excluded;
        error = find_in_list("tcp_include", settings.tcp_include, &candidate, &included);
        if (!error)
            error = find_in_list("tcp_exclude", settings.tcp_exclude, &candidate, &excluded);
        if (error) break;
        const char *why = why_passed_over(each, &candidate.address, included, excluded);
        if (note) note(candidate.name, &candidate.address, why);
        if (*why || addresses_contain(own, &candidate.address)) continue;
        candidate.merit = merit_of(each, &candidate.address, included);
        insert(own, merits, &candidate);
    }
    freeifaddrs(interfaces);
    return error;
}

bool addresses_are_restricted(void) {
    return *settings.tcp_include || *settings.tcp_exclude;
}
