/* Joins two groups that have no communicator in common. */
#include "base/clock.h"
#include "base/error.h"
#include "base/settings.h"
#include "coll/coll.h"
#include "world/create.h"
#include "world/dynamic/async_call.h"
#include "world/dynamic/dynamic.h"
#include "world/dynamic/foreign.h"
#include "world/dynamic/port.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>

int port_join_groups(int root_error, struct comm *bridge, int root, struct comm *comm,
                     struct comm **inter) {
    struct {
        int error;
        char text[508];
    } outcome = {.error = root_error};
    if (root_error) snprintf(outcome.text, sizeof outcome.text, "%s", error_detail());
    foreign_review();
    int error = coll_bcast_bytes(&outcome, sizeof outcome, root, comm, COLL_NOW);
    if (!error && outcome.error) error = FAIL(outcome.error, "%s", outcome.text);
    /* The other root is waiting, whatever has become of this one's group. */
    if (!error || bridge) error = intercomm_create(comm, root, bridge, 0, 0, inter);
    if (bridge) comm_free(bridge);
    return error;
}

int comm_accept(const char *name, int root, struct comm *comm, struct comm **inter) {
    struct comm *bridge = NULL;
    int error = comm_require_intra(comm);
    if (error) return error;
    if (comm->rank == root) error = port_accept(name, NULL, &bridge);
    return port_join_groups(error, bridge, root, comm, inter);
}

static int connect_in_time(const char *name, const struct info *info, struct comm **bridge) {
    enum { LONGEST_SECONDS = 1000000000 };
    const char *hint = info_lookup(info, "timeout");
    int64_t seconds = settings.connect_timeout;
    if ((hint && !info_number(info, "timeout", 10, &seconds)) || seconds < 1 ||
        seconds > LONGEST_SECONDS)
        return FAIL(SL_ERR_INFO_VALUE,
                    "the hint timeout is \"%s\"; it must be from 1 to %d seconds", hint,
                    LONGEST_SECONDS);
    return port_connect(name, (struct patience){seconds * SECOND, !hint}, bridge);
}

int comm_connect(const char *name, const struct info *info, int root, struct comm *comm,
                 struct comm **inter) {
    struct comm *bridge = NULL;
    int error = comm_require_intra(comm);
    if (error) return error;
    if (comm->rank == root) error = connect_in_time(name, info, &bridge);
    return port_join_groups(error, bridge, root, comm, inter);
}

int port_connect_expected(const char *name, struct comm *comm, struct comm **inter) {
    struct comm *bridge = NULL;
    int error =
        comm->rank ? SL_SUCCESS : port_connect(name, (struct patience){INT64_MAX, false}, &bridge);
    return port_join_groups(error, bridge, 0, comm, inter);
}

/* The two ends of a socket tell each other a port of theirs. */
struct swap {
    struct async_call call;
    int socket, cause;
    char own[PORT_NAME_BYTES], other[PORT_NAME_BYTES];
};

/* Returns 0 or an errno value. The socket may be nonblocking. */
static int move_name(int socket, char *name, short direction) {
    for (size_t done = 0; done < PORT_NAME_BYTES;) {
        poll(&(struct pollfd){.fd = socket, .events = direction}, 1, -1);
        size_t left = PORT_NAME_BYTES - done;
        ssize_t moved = direction == POLLOUT ? send(socket, name + done, left, MSG_NOSIGNAL)
                                             : recv(socket, name + done, left, 0);
        if (moved > 0)
            done += (size_t)moved;
        else if (moved == 0 || errno != EAGAIN)
            return moved ? errno : ECONNRESET;
    }
    return 0;
}

static void swap_names(struct async_call *call) {
    struct swap *swap = CONTAINER_OF(call, struct swap, call);
    swap->cause = move_name(swap->socket, swap->own, POLLOUT);
    if (!swap->cause) swap->cause = move_name(swap->socket, swap->other, POLLIN);
    swap->other[PORT_NAME_BYTES - 1] = '\0';
}

int comm_join(int socket, struct comm **inter) {
    struct sockaddr_storage peer = {0};
    if (getpeername(socket, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}))
        return FAIL(SL_ERR_ARG, "fd is %d, which is not a connected socket: %s", socket,
                    strerror(errno));
    struct swap swap = {.socket = socket};
    int error = port_open(peer.ss_family != AF_UNIX, swap.own);
    if (error) return error;
    async_call_start(&swap.call, "sluice-join", swap_names);
    async_call_await(&swap.call);
    if (swap.cause)
        error = FAIL(SL_ERR_OTHER, "cannot talk over the socket: %s", strerror(swap.cause));
    else if (strcmp(swap.own, swap.other) < 0)
        error = comm_accept(swap.own, 0, &comm_self, inter);
    else
        error = port_connect_expected(swap.other, &comm_self, inter);
    close_port(swap.own);
    return error;
}
