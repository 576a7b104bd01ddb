#include "boot/pmi/handoff.h"

#include "base/error.h"
#include "base/memory.h"
#include "boot/method.h"
#include "boot/processors.h"
#include "os/cgroup.h"
#include "os/socket.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What a client sends. The answer is the host's processor count, with the segment attached. */
struct hello {
    uint8_t secret[JOB_SECRET_BYTES];
    cpu_set_t allowed[PROCESSOR_SETS];
};

static struct hello own_hello(void) {
    struct hello hello = {0};
    memcpy(hello.secret, job.secret, sizeof job.secret);
    sched_getaffinity(0, sizeof hello.allowed, hello.allowed);
    return hello;
}

static int failed(void) {
    return FAIL(SL_ERR_OTHER,
                "cannot share memory with the other ranks on this host (%s); they need one user, "
                "one network namespace and a free descriptor each",
                strerror(errno));
}

int handoff_listen(int *listener, struct handoff_address *place) {
    *place = (struct handoff_address){sizeof place->address, {.sun_family = AF_UNIX}};
    struct sockaddr *address = (struct sockaddr *)&place->address;
    *listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (*listener < 0 || bind(*listener, address, sizeof(sa_family_t)) ||
        listen(*listener, SOMAXCONN) || getsockname(*listener, address, &place->length))
        return failed();
    return SL_SUCCESS;
}

/* Returns the next connection from a rank of this job, or -1, and adds its processors in. */
static int admit(int listener, cpu_set_t *allowed) {
    for (;;) {
        struct hello hello;
        int client = TEMP_FAILURE_RETRY(accept4(listener, NULL, NULL, SOCK_CLOEXEC));
        if (client < 0) return -1;
        if (socket_is_own_users(client) &&
            TEMP_FAILURE_RETRY(recv(client, &hello, sizeof hello, 0)) == sizeof hello &&
            memcmp(hello.secret, job.secret, sizeof job.secret) == 0) {
            CPU_OR_S(sizeof hello.allowed, allowed, allowed, hello.allowed);
            return client;
        }
        close(client);
    }
}

int handoff_serve(int listener) {
    struct hello all = own_hello();
    int count = 0, *clients = allocate(job.local_size, sizeof *clients, "this host's ranks");
    int error = clients ? boot_make_segment(&job.segment_fd) : SL_ERR_NO_MEM;
    while (!error && count < job.local_size - 1)
        if ((clients[count] = admit(listener, all.allowed)) >= 0)
            count++;
        else
            error = failed();
    job.host_processors =
        (int)cgroup_allows(CGROUP_PROCESSORS, CPU_COUNT_S(sizeof all.allowed, all.allowed));
    for (int i = 0; i < count; i++) {
        if (!error && socket_send_descriptor(clients[i], &job.host_processors, sizeof(int),
                                             job.segment_fd) < 0)
            error = failed();
        close(clients[i]);
    }
    free(clients);
    return error;
}

static bool receive_answer(int server) {
    errno = ECONNRESET;
    if (socket_receive_descriptor(server, &job.host_processors, sizeof(int), &job.segment_fd) <= 0)
        return false;
    errno = EMFILE;
    return job.segment_fd >= 0;
}

int handoff_fetch(const struct handoff_address *place) {
    struct hello hello = own_hello();
    const struct sockaddr *address = (const struct sockaddr *)&place->address;
    int server = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (server < 0) return failed();
    bool fetched = !TEMP_FAILURE_RETRY(connect(server, address, place->length)) &&
                   socket_is_own_users(server) &&
                   send(server, &hello, sizeof hello, MSG_NOSIGNAL) > 0 && receive_answer(server);
    int error = fetched ? SL_SUCCESS : failed();
    close(server);
    return error;
}
