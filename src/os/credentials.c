#include "os/credentials.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

bool socket_is_own_users(int socket) {
    struct ucred peer;
    errno = EPERM;
    return !getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) &&
           peer.uid == geteuid();
}
