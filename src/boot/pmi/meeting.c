#include "boot/pmi/meeting.h"

#include "base/error.h"
#include "base/memory.h"
#include "boot/method.h"
#include "boot/processors.h"
#include "os/credentials.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What a client sends. The answer is the host's processor count, with the segment attached. */
struct greeting {
    uint8_t secret[JOB_SECRET_BYTES];
    cpu_set_t allowed[PROCESSOR_SETS];
};

struct answer {
    struct msghdr message;
    struct iovec processors;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void prepare_answer(struct answer *answer) {
    *answer = (struct answer){.message = {.msg_iov = &answer->processors,
                                          .msg_iovlen = 1,
                                          .msg_control = answer->control,
                                          .msg_controllen = sizeof answer->control},
                              .processors = {&job.host_processors, sizeof job.host_processors}};
}

static struct greeting own_greeting(void) {
    struct greeting greeting = {0};
    memcpy(greeting.secret, job.secret, sizeof job.secret);
    sched_getaffinity(0, sizeof greeting.allowed, greeting.allowed);
    return greeting;
}

static int failed(void) {
    return FAIL(SL_ERR_OTHER,
                "cannot share memory with the other ranks on this host (%s); they need one user, "
                "one network namespace and a free descriptor each",
                strerror(errno));
}

int meeting_open(int *listener, struct meeting_place *place) {
    *place = (struct meeting_place){sizeof place->address, {.sun_family = AF_UNIX}};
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
        struct greeting greeting;
        int client = TEMP_FAILURE_RETRY(accept4(listener, NULL, NULL, SOCK_CLOEXEC));
        if (client < 0) return -1;
        if (socket_is_own_users(client) &&
            TEMP_FAILURE_RETRY(recv(client, &greeting, sizeof greeting, 0)) == sizeof greeting &&
            memcmp(greeting.secret, job.secret, sizeof job.secret) == 0) {
            CPU_OR_S(sizeof greeting.allowed, allowed, allowed, greeting.allowed);
            return client;
        }
        close(client);
    }
}

static int send_answer(int client) {
    struct answer answer;
    prepare_answer(&answer);
    struct cmsghdr *rights = CMSG_FIRSTHDR(&answer.message);
    *rights = (struct cmsghdr){CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &job.segment_fd, sizeof(int));
    return sendmsg(client, &answer.message, MSG_NOSIGNAL) < 0 ? failed() : SL_SUCCESS;
}

int meeting_host(int listener) {
    struct greeting all = own_greeting();
    int count = 0, *clients = allocate(job.local_size, sizeof *clients, "this host's ranks");
    int error = clients ? boot_make_segment(&job.segment_fd) : SL_ERR_NO_MEM;
    while (!error && count < job.local_size - 1)
        if ((clients[count] = admit(listener, all.allowed)) >= 0)
            count++;
        else
            error = failed();
    job.host_processors =
        boot_processors_within_quota(CPU_COUNT_S(sizeof all.allowed, all.allowed));
    for (int i = 0; i < count; i++) {
        if (!error) error = send_answer(clients[i]);
        close(clients[i]);
    }
    free(clients);
    return error;
}

static bool receive_answer(int host) {
    struct answer answer;
    prepare_answer(&answer);
    errno = ECONNRESET;
    if (TEMP_FAILURE_RETRY(recvmsg(host, &answer.message, MSG_CMSG_CLOEXEC)) <= 0) return false;
    struct cmsghdr *rights = CMSG_FIRSTHDR(&answer.message);
    if (rights) memcpy(&job.segment_fd, CMSG_DATA(rights), sizeof(int));
    errno = EMFILE;
    return rights;
}

int meeting_attend(const struct meeting_place *place) {
    struct greeting greeting = own_greeting();
    const struct sockaddr *address = (const struct sockaddr *)&place->address;
    int host = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (host < 0) return failed();
    bool met = !TEMP_FAILURE_RETRY(connect(host, address, place->length)) &&
               socket_is_own_users(host) &&
               send(host, &greeting, sizeof greeting, MSG_NOSIGNAL) > 0 && receive_answer(host);
    int error = met ? SL_SUCCESS : failed();
    close(host);
    return error;
}
