/* Tells a host that is gone from a rank that is slow. A kernel acknowledges data and probes even
 * for a process that is stopped and whose window is full, so only its silence counts.
 * TCP_USER_TIMEOUT would not do: it also ends a connection whose window merely stays full. */
#include "base/settings.h"
#include "transport/tcp/connector_private.h"

#include <netinet/tcp.h>
#include <sys/socket.h>

enum { CHECKS_PER_TIMEOUT = 6, UNANSWERED = 2, MOST_KEEPALIVE_PROBES = 127 };

int socket_check_seconds(void) {
    return (int)((settings.tcp_timeout + CHECKS_PER_TIMEOUT - 1) / CHECKS_PER_TIMEOUT);
}

static void set_option(int socket, int level, int name, int value) {
    setsockopt(socket, level, name, &value, sizeof value);
}

void socket_prepare(int socket) {
    set_option(socket, IPPROTO_TCP, TCP_NODELAY, true);
    set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, 2 * socket_check_seconds());
    set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, socket_check_seconds());
    set_option(socket, IPPROTO_TCP, TCP_KEEPCNT, MOST_KEEPALIVE_PROBES);
    set_option(socket, SOL_SOCKET, SO_KEEPALIVE, true);
}

bool socket_is_cut_off(int socket) {
    struct tcp_info info;
    if (getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info})) return false;
    if (info.tcpi_state == TCP_CLOSE_WAIT) return false; /* All that it sent has arrived. */
    size_t silence = min_size(info.tcpi_last_ack_recv, info.tcpi_last_data_recv);
    return (info.tcpi_probes >= UNANSWERED || info.tcpi_retransmits >= UNANSWERED) &&
           silence >= (size_t)settings.tcp_timeout * 1000;
}
