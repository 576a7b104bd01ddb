#include "os/socket.h"

#include <errno.h>
#include <string.h>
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

bool socket_send_all(int socket, const void *data, size_t bytes) {
    const char *next = data;
    for (ssize_t sent; bytes; next += sent, bytes -= (size_t)sent)
        if ((sent = TEMP_FAILURE_RETRY(send(socket, next, bytes, MSG_NOSIGNAL))) < 0) return false;
    return true;
}

union one_descriptor {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(int))];
};

static struct msghdr message_of(struct iovec *data, union one_descriptor *control) {
    return (struct msghdr){.msg_iov = data,
                           .msg_iovlen = 1,
                           .msg_control = control,
                           .msg_controllen = sizeof *control};
}

ssize_t socket_send_descriptor(int socket, const void *data, size_t bytes, int descriptor) {
    union one_descriptor control = {.room = {0}};
    control.header = (struct cmsghdr){CMSG_LEN(sizeof descriptor), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.header), &descriptor, sizeof descriptor);
    struct msghdr message = message_of(&(struct iovec){(void *)data, bytes}, &control);
    return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL));
}

ssize_t socket_receive_descriptor(int socket, void *data, size_t bytes, int *descriptor) {
    union one_descriptor control;
    struct msghdr message = message_of(&(struct iovec){data, bytes}, &control);
    ssize_t got = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
    if (got > 0 && CMSG_FIRSTHDR(&message))
        memcpy(descriptor, CMSG_DATA(&control.header), sizeof *descriptor);
    return got;
}
