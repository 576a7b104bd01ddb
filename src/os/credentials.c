#include "os/credentials.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

static struct ucred peer_of_socket(int socket) {
    struct ucred peer = {.uid = (uid_t)-1};
    getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer;
}

bool socket_is_own_users(int socket) {
    errno = EPERM;
    return peer_of_socket(socket).uid == geteuid();
}

int socket_peer_pid(int socket) {
    return peer_of_socket(socket).pid;
}
