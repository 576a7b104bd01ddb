/* Network addresses, and choosing among this host's. IPv4 is held as IPv4-mapped IPv6. */
#pragma once

#include "base/compiler.h"

#include <netinet/in.h>

enum { ADDRESSES_MAX = 16, ADDRESS_TEXT = INET6_ADDRSTRLEN };

struct addresses {
    uint32_t count;
    struct in6_addr at[ADDRESSES_MAX];
};

union socket_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

extern const struct in6_addr address_loopback;

/* Returns the length. */
socklen_t address_for_socket(const struct in6_addr *address, uint16_t port,
                             union socket_address *result);
/* False if it is NULL, or neither IPv4 nor IPv6. */
bool address_of_socket(const void *socket_address, struct in6_addr *address);
const char *address_format(const struct in6_addr *address, char text[ADDRESS_TEXT]);
int address_common_bits(const struct in6_addr *first, const struct in6_addr *second);

/* Whether the settings name interfaces at all. */
bool addresses_are_restricted(void);

/* Those that the settings allow other hosts to use, best first. There may be none. `note`,
 * which may be NULL, is told of each address: why it is passed over, or "". */
typedef void address_note(const char *interface, const struct in6_addr *address, const char *why);
int addresses_of_this_host(struct addresses *own, address_note *note);

bool addresses_contain(const struct addresses *addresses, const struct in6_addr *address);
