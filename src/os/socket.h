/* Unix sockets: who is at the other end, and passing a descriptor to them. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Whether the process that connected, or that listens, has this one's user. Leaves a cause in errno
 * if not. */
bool socket_is_own_users(int socket);

/* That process's id, or 0 if it is outside this one's pid namespace. */
int socket_peer_pid(int socket);

/* For a socket that blocks. False, with no SIGPIPE, if the other end has gone. */
bool socket_send_all(int socket, const void *data, size_t bytes);

/* As send and recv, with a descriptor. `*descriptor` changes only if one arrives. */
ssize_t socket_send_descriptor(int socket, const void *data, size_t bytes, int descriptor);
ssize_t socket_receive_descriptor(int socket, void *data, size_t bytes, int *descriptor);
