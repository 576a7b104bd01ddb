/* Who is at the other end of a Unix socket. */
#pragma once

#include <stdbool.h>

/* Whether the process that connected, or that listens, has this one's user. Leaves a cause in errno
 * if not. */
bool socket_is_own_users(int socket);

/* That process's id, or 0 if it is outside this one's pid namespace. */
int socket_peer_pid(int socket);
