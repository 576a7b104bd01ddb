/* Where no mpirun hands out a host's shared memory, its first rank makes it and the others come to
 * fetch it, over a socket that has no file and admits only this user's processes. */
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

struct meeting_place {
    socklen_t length;
    struct sockaddr_un address;
};

/* Starts listening at a place that the kernel picks. The caller closes `listener`. */
int meeting_open(int *listener, struct meeting_place *place);

/* Both need the job's layout and secret, and set job.segment_fd and job.host_processors. */
int meeting_host(int listener);
int meeting_attend(const struct meeting_place *place);
