/* Looking at this process's own descriptors. */
#pragma once

#include "mpi/check.h"

#include <netinet/in.h>
#include <sys/socket.h>

enum { DESCRIPTORS_SEEN = 1024 };

static inline int socket_option(int descriptor, int name) {
    int value = 0;
    getsockopt(descriptor, SOL_SOCKET, name, &value, &(socklen_t){sizeof value});
    return value;
}

static inline int count_tcp_sockets(void) {
    int count = 0;
    for (int descriptor = 3; descriptor < DESCRIPTORS_SEEN; descriptor++)
        count += socket_option(descriptor, SO_PROTOCOL) == IPPROTO_TCP;
    return count;
}

/* Checks that the process listens, and only on loopback, and says where. */
static inline struct sockaddr_in own_loopback_listener(void) {
    struct sockaddr_in address = {0};
    for (int descriptor = 3; descriptor < DESCRIPTORS_SEEN; descriptor++) {
        if (!socket_option(descriptor, SO_ACCEPTCONN)) continue;
        getsockname(descriptor, (struct sockaddr *)&address, &(socklen_t){sizeof address});
        CHECK(address.sin_family == AF_INET && ntohl(address.sin_addr.s_addr) == INADDR_LOOPBACK);
    }
    CHECK(address.sin_port != 0);
    return address;
}
