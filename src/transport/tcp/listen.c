/* Opens listening sockets, and hands them to the connector. */
#include "base/error.h"
#include "base/settings.h"
#include "transport/tcp/connector_private.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

/* The port that the system chooses at one address may be taken at another. */
enum { SYSTEM_CHOICES = 64 };

/* Returns the descriptor, or -1 and sets errno. A port of 0 is replaced by the system's choice. */
static int listen_at(const struct in6_addr *address, uint16_t *port) {
    union socket_address place;
    socklen_t length = address_for_socket(address, *port, &place);
    int listener = socket(place.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener < 0) return -1;
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){*port != 0}, sizeof(int));
    /* An IPv6 address is listed before it may be bound, and any may have gone since. */
    setsockopt(listener, IPPROTO_IP, IP_FREEBIND, &(int){true}, sizeof(int));
    if (place.any.sa_family == AF_INET6)
        setsockopt(listener, IPPROTO_IPV6, IPV6_V6ONLY, &(int){false}, sizeof(int));
    if (bind(listener, &place.any, length) || listen(listener, INT32_MAX)) {
        close(listener);
        return -1;
    }
    getsockname(listener, &place.any, &length);
    *port = ntohs(place.any.sa_family == AF_INET ? place.v4.sin_port : place.v6.sin6_port);
    return listener;
}

static bool listen_at_all(const struct addresses *addresses, uint16_t *port) {
    int listeners[ADDRESSES_MAX];
    for (uint32_t made = 0; made < addresses->count; made++) {
        if ((listeners[made] = listen_at(&addresses->at[made], port)) >= 0) continue;
        while (made) close(listeners[--made]);
        return false;
    }
    for (uint32_t index = 0; index < addresses->count; index++) accept_listen(listeners[index]);
    return true;
}

int listen_on(const struct addresses *addresses, uint16_t *port) {
    int first = (int)settings.tcp_first_port;
    int count = first ? (int)min_size((size_t)settings.tcp_port_count, 65536 - (size_t)first)
                      : SYSTEM_CHOICES;
    /* A host's ranks start at different ports, so that they seldom collide. */
    for (int tried = 0; tried < count; tried++) {
        *port = first ? (uint16_t)(first + (job.local_rank + tried) % count) : 0;
        if (listen_at_all(addresses, port)) return SL_SUCCESS;
        if (errno != EADDRINUSE && errno != EACCES) break;
    }
    *port = 0;
    if (!first) return FAIL(SL_ERR_OTHER, "cannot listen for TCP: %s", strerror(errno));
    return FAIL(SL_ERR_OTHER,
                "cannot listen on any port from %d to %d (%s); each rank on a host needs one, "
                "so check the settings tcp_first_port and tcp_port_count",
                first, first + count - 1, strerror(errno));
}
