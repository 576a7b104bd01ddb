/* Where no mpirun hands out a host's shared memory, its first rank makes it and the others come to
 * fetch it, over a socket that has no file and admits only this user's processes. */
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

struct handoff_address {
    socklen_t length;
    struct sockaddr_un address;
};

/* Starts listening at a place that the kernel picks. The caller closes `listener`. */
int handoff_listen(int *listener, struct handoff_address *place);

/* Both need the job's layout and secret, and set job.segment_fd and job.host_processors. */
int handoff_serve(int listener);
int handoff_fetch(const struct handoff_address *place);
